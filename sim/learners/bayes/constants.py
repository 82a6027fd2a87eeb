"""The numbers that tune `bayes`. docs/bayes.md says what each part is for, and what it gains."""

import numpy as np

# The noise model.
LEVELS = np.array([0.04, 0.1, 0.22, 0.5, 1.2])  # Of an error, relative to the objective.
EXACT_ODDS = 100.0  # Of an agent that never errs, against one that always errs at a given level.
LAPSES = ((1.0, 1.0), (0.5, 0.1), (0.2, 0.1))  # The share of rounds with an error, and its odds.
OUTLIERS = ((1e-4, 90.0), (0.02, 4.0), (0.08, 2.0), (0.2, 2.0), (0.45, 1.0), (0.9, 1.0))  # Likewise.
LEEWAY = (5e-5, 5e-4)  # The share that an exact model, and any other, leaves to each larger level.
SWITCHING = 1e-4  # The chance in each round that the agent changes its model.
OWN_NOISE = 0.02  # This share of a cut's noise is its own, so that even a dominated choice is possible.
SHAPE_DOUBT = 0.3  # How far the logarithm of one weight's error variance may be from the usual.
RARE = 0.01  # A kind of round with less than this share is not planned for.
SAME_SIZE = 1.5  # Features whose sizes differ by less than this factor are taken to be alike.

# The rivals.
FEWEST_CUTS, SOME_CUTS, MOST_CUTS = 3, 9, 32  # In a round: of an exact agent, of any other, and at most.
REACH = 4.5  # A cut that holds by this many standard deviations teaches nothing.
REACH_IF_EXACT = 3.0  # Without noise, a cut that is much like earlier ones should stop pushing sooner.
AUDIT = (16, 48)  # One easy round in this many is weighed: of an agent that errs, and of an exact one.
PROBES = 3  # Put to the oracle at a time, beside the wide one.
PERSISTENCE = 10.0  # A round opens with this many probes, times the share of them that lately met a rival.
WIDENING = 1.5  # Probes reach a little past the belief, to meet the cuts at its edge.
WIDE_LEVEL = 0.5  # The least level of the wide probe.
POOL = 64  # The draws that probes are made from.
SHORT_LIST = 20  # Sets in which no search has met more rivals than this may be lists of options.
SETTLED, LARGE_ERRORS = 60, 0.4  # So may others, after so many rounds with this share at the largest level.
TRUSTED = 15  # The rounds for which the edges of a program serve, however the agent seems to err.
SIMULATED = 4  # The simulated agents whose choices join the rivals there.
# In nats, at full doubt: how much a search cut short favours an error of level 1, and an agent of outliers.
FLATTERY = (2.0, 25.0)

# The filter. Each pair is for an agent that errs, and for one that seems exact.
PACE = (32, 10)  # The belief is updated whenever its rounds have grown by one part in this many,
SURPRISE = 2.5  # and at once after a mistake of this many standard deviations of the noise.
HINDSIGHT = (1000, 100)  # The first rounds, which are kept and judged again.
GROWTH = 1.5  # They are reviewed whenever their number has grown by this factor,
PASSES = 4  # in at most so many passes.
MISMATCH = 50.0  # Hindsight ends if the present noise model explains them worse by so many nats.
LENGTHS = (0.7, 1.6)  # The mean's length is kept in this range, so that `LEVELS` keep their meaning.
PINNED = 0.99  # Where costs are positive, this share of the doubt about their total is taken out.

# The covariance.
LARGEST_BLOCK = 1000  # The coordinates whose covariances are all kept.
REHEARSED = 100_000  # For the others: the entries of old cuts that are gone over in each round.
INSIDE, GIVE = 0.3, 4.0  # How many deviations inside such a cut the mean is put, and how noise softens it.

# Change.
ALARM, SLACK = 4.0, 0.5  # The threshold and the allowance of the CUSUM, in standard deviations.
LEAST_SCORE = 1.0  # In nats above chance. A belief that usually scores less is challenged all the sooner.
TAKEOVER = 15.0  # A challenger takes over at this lead, in nats,
FLOOR, RISE = -5.0, 0.2  # and is dropped below a floor that rises in each round.
MEMORY = 300  # In rounds: of the usual score, and of the trend.
DRIFT_ALARM = 3.0  # In standard deviations.
DRIFT_GAIN = 0.05  # On the log of the process noise, of each squared step beyond what was expected.
FADED = 0.1  # Process noise ends once all the rounds so far would add less than this share of the doubt.

# The population.
VARIETY = 0.5  # The variance among people at first, relative to the objective.
PSEUDO_PEOPLE = 3.0  # The weight of each such first guess.

# The intervals.
CAUTION = 1.15  # A factor on the variance where probes find the rivals, since they miss some.
MISFIT = 0.1  # There, a weight may also be off by this share of it, times the noise level.
ONE_SIDED = 0.25  # The share of its prior variance that a weight keeps while it is bounded on one side only.
CROWDING = 2.0  # The further variance, in multiples, if every search for rivals runs out of room.
TYPICAL = 6.0  # An unknown weight's square may be as little as this times the median square.
