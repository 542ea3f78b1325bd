format: 1
name: report
description: Researches the documents and writes a report in which each statement is cited.
contract:
  scope:
    allowed: [The documents in the knowledge base]
    excluded: [Knowledge from anywhere else]
  acceptance:
    - report.md covers all that was asked, and says what the documents leave open.
    - Each statement of fact is cited with an exact quote.
results: [report.md, summary.md]
budget: {tokens: 400000, tool_calls: 200, tasks: 40, seconds: 3600}
review:
  of: {writer: [reviewer]}
splitter: planner

plan:
  - id: plan
    to: planner
    intent: Divide the subject into two to five questions, and order one research task for each.
    background: The researchers work at the same time and do not see one another.
    input: The contract
    output: Research tasks
    deadline: 900
    max_retries: 1
  - id: write
    to: writer
    after: [plan]
    intent: Write the report from the researchers' results.
    background: Each researcher's result lists facts with quotes.
    input: The results named under "Handed to you"
    output: report.md
    files: [report.md]
    deadline: 1800
    max_retries: 1
  - id: summarise
    to: summariser
    after: [write]
    intent: Summarise the report for somebody who will read nothing else.
    background: The report has passed review.
    input: report.md
    output: summary.md
    files: [summary.md]
    deadline: 900
    max_retries: 1

roles:
  planner:
    prompt: You plan research. Search to see what the documents cover, then order tasks that do not overlap.
    tools: [search]
    hands_to: [researcher]
    max_iterations: 6
  researcher:
    prompt: You find what the documents say about one question.
    capabilities: [research]
    tools: [search, ask]
    must_call: [search]
    skills: [research]
    output_schema:
      type: object
      required: [facts, gaps]
      properties:
        facts:
          type: array
          items: {type: object, required: [fact, document, quote]}
        gaps: {type: array, items: {type: string}}
  writer:
    prompt: You write the report, in the language of the contract.
    tools: [read_file, write_file, check_citations]
    writes: [report.md]
    skills: [writing]
    verify: {tool: check_citations, arguments: {path: report.md}}
    max_iterations: 14
    token_budget: 120000
  reviewer:
    prompt: You review reports. You are strict about facts and indifferent to taste.
    skills: [reviewing]
  summariser:
    prompt: You summarise a report in at most 150 words, in its language. Add nothing, and keep what it leaves open.
    tools: [write_file]
    writes: [summary.md]
    shown: [report.md]
    max_iterations: 5
