# Run it with `oilo run probing`. Try a noisy agent: --set 'agents.0.behaviour={kind: perturbed, level: 0.3}'
description: Of 32 menus, each round offers the one whose answer would tell most.
seed: 0
replications: 3
rounds: 400

world: {kind: menu, dim: 20, options: 4}

learners: [bayes]

operator:
  kind: probing
  uses: bayes                    # The learner whose belief it reads.
  candidates: 32                 # The menus that are drawn in each round, of which it offers one.

# To see what it is worth:
# sweep: {operator: [null, probing]}
