// Which lessons a reader has done, and where they are in each. This is a stored format: see docs/storage.md.

const KEY = "logarium lesson ";

export interface LessonProgress {
  page: number;
  /** Of the controls that the reader has changed. */
  values: [name: string, value: string][];
  isDone: boolean;
}

/** Nothing, for a lesson that was never opened, and where nothing can be stored. */
export function readProgress(lesson: string): LessonProgress | undefined {
  try {
    const { page, values, isDone } = JSON.parse(localStorage.getItem(KEY + lesson) ?? "") as LessonProgress;
    return {
      page: Number(page) || 1,
      values: values.map(([name, value]) => [`${name}`, `${value}`]),
      isDone: !!isDone,
    };
  } catch {
    return undefined;
  }
}

export function writeProgress(lesson: string, change: Partial<LessonProgress>): void {
  const progress = { page: 1, values: [], isDone: false, ...readProgress(lesson), ...change };
  try {
    localStorage.setItem(KEY + lesson, JSON.stringify(progress));
  } catch {
    // The lesson works all the same. It starts at its first page next time.
  }
}
