"""Sizes past which input is refused. docs/limits.md explains them."""

SCENARIO_BYTES = 2 * 2**20
YAML_DEPTH = 32
YAML_VALUES = 500_000  # Counted after aliases are expanded.
DATA_FILE_BYTES = 2 * 2**30  # Counted after decompression.
DIMENSION = 100_000
ROUNDS = 10**10
AGENTS = 100_000
EVENTS = 10**7  # Firings of one recurring event.
CALLS_AT_ONCE = 10**6  # Of a world's own calls at one instant. More mean that time stands still.
RUNS = 1_000_000  # Sweep points times replications.
GRAPH_LINKS = 5_000_000
ZONES = 2000  # Of a congested network with no `trips`, where every pair travels.
NUMBERS_PER_ROUND = 10**7  # Options times dimension in one menu.
KNAPSACK_STATES = 20_000_000
CONE_DIMENSION = 4000  # A fit takes O(n²) memory, and O(n³) time.
LOG_FEATURES = 5000  # Finding those that move together takes a matrix of this size squared.
STREAM_BYTES = 2**26  # Of one block of lines in a log that is followed.
WORLD_SERIES = 10_000  # The pairs of a quantity and an item that a world records.
WORLD_ROWS = 20_000  # Of one run in `results.world`. More are thinned, not refused.
NEWS = 2000  # The rows of one run in `results.events`. Those in the middle are left out.
NEWS_LENGTH = 500  # The characters in one of them.
