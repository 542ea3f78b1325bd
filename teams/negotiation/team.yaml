format: 1
name: negotiation
description: A buyer and a seller trade offers over several issues, each with private weights and a reservation value.
input: sections
contract:
  outcome: Reach terms that both sides can accept, or establish that there are none.
  acceptance:
    - Neither side accepts less than its reservation value.
    - Neither side is shown the other's weights or reservation value.
results: [outcome.md]
budget: {tokens: 0, tool_calls: 200, tasks: 40, seconds: 600}

plan:
  - id: turn-1
    to: buyer
    intent: Make the first offer.
    background: The issues are shared; your weights and reservation value are yours alone.
    input: input/shared.json
    output: Offers
    deadline: 120
    max_retries: 1

roles:
  buyer:
    code: bargain
    tools: [read_file, write_file, save_document]
    writes: [outcome.md]
    hands_to: [seller]
  seller:
    code: bargain
    tools: [read_file, write_file, save_document]
    writes: [outcome.md]
    hands_to: [buyer]
