# The shortest-path benchmark of PyEPO (Tang and Khalil, arXiv:2206.14234). Learners see routes, never costs.
description: Predict the cheapest way across a grid from a context, when the costs are not linear in it.
replications: 3
rounds: 1000

world:
  kind: lattice
  size: 5                        # 40 links.
  context: 5                     # With the constant, n = 240.
  degree: 4                      # At 1, a linear objective can be exactly right.
  noise: 0                       # At 0.5, each cost is multiplied by a factor from 0.5 to 1.5.

learners: [ogd, corectron, bayes]
