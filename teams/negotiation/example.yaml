subject: 200 laptops
rounds: 5
# For each issue: the value that each side would like best, and the step between the values that can be agreed.
issues:
  price: {buyer: 800, seller: 1200, step: 25}
  delivery_days: {buyer: 10, seller: 60, step: 10}
  warranty_years: {buyer: 4, seller: 1, step: 1}
# Each side sees only its own section. A package is worth from 0 to 1, and none below `reservation` is accepted.
buyer:
  weights: {price: 5, delivery_days: 1, warranty_years: 4}
  reservation: 0.55
seller:
  weights: {price: 6, delivery_days: 3, warranty_years: 1}
  reservation: 0.5
