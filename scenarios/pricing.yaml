# Run it with `oilo run pricing`. For list prices, add --set operator=null
description: A shop learns what its customer will pay, and sets its prices for profit.
seed: 0
replications: 3
rounds: 1000                     # Visits, one in each time unit.

world:
  kind: shop
  money: true                    # What is not spent has a value, so estimates read as willingness to pay.
  products:                      # `cost` is what the shop pays for each unit that it sells, and `value` is hidden.
    - {name: bread, price: 2.40, cost: 1.10, value: 3.60}
    - {name: milk, price: 1.50, cost: 0.95, value: 1.90}
    - {name: eggs, price: 3.10, cost: 1.80, value: 2.70}
    - {name: butter, price: 2.80, cost: 1.70, value: 3.10}
    - {name: cheese, price: 4.60, cost: 2.20, value: 7.20}
    - {name: apples, price: 2.20, cost: 0.80, value: 1.80}
    - {name: coffee, price: 5.90, cost: 2.60, value: 8.00}
    - {name: chocolate, price: 1.80, cost: 0.70, value: 2.90}
  budget: {uniform: [8, 30]}

agents:
  - name: shopper
    behaviour: {kind: logit, level: 0.1}     # On each visit, each product's worth is off by about a tenth.

learners: [bayes]

operator:
  kind: pricing
  uses: bayes                    # The learner whose belief it reads. `truth` is the yardstick, which is told c*.
  every: 10                      # The time between settings of the prices.
  range: [0.5, 2]                # As multiples of the list prices.

# To see what it is worth:
# sweep: {operator: [null, pricing, {kind: pricing, uses: truth}]}
