// Kafka cannot go back in time. So each `rewind` starts a new run, on a new cluster, of the lines that led to its mark.

/** The scenario as lists of lines, each without `mark` or `rewind`. Every line is in at least one. */
export function branches(lines) {
  const marks = new Map();
  const all = [[]];
  for (const line of lines) {
    const current = all.at(-1);
    if (line.verb === "mark") marks.set(line.words[0], [...current]);
    else if (line.verb === "rewind") all.push([...marks.get(line.words[0])]);
    else current.push(line);
  }
  return all;
}
