// Scenarios that Kafka cannot confirm, for a reason that their text does not show. obstacles.mjs finds the others.

/** By path from the repository's root. */
export const EXCLUSIONS = {
  "tests/scenarios/quorum.scenario": "its exact epochs depend on the seed: on Kafka a vote is sometimes split",
  "tests/scenarios/transaction-markers-wait.scenario":
    "Kafka 4.3.1 sends no marker to a partition that has no leader, and the transaction hangs there (KAFKA-20734)",
};
