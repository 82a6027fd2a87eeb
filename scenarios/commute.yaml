# Time is in days. Every trip is made each day, and the learner sees a few of them.
description: Learn what drivers would pay to save time, and set the tolls that cut everyone's.
until: 200

world:
  kind: network                        # A generated grid, unless there is a `file`.
  congestion: bpr
  # file: SiouxFalls_net.tntp
  # trips: SiouxFalls_trips.tntp

agents:
  - name: drivers
    objective: {time: 0.25, toll: 1}   # A minute is worth 0.25.
    arrivals: {rate: 20}               # The trips that are seen each day.

learners: [bayes]
operator: {kind: tolling, uses: bayes, every: 1}   # With `uses: truth` it is told; with null, there is none.
