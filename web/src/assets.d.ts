// The build turns these files into their text.
declare module "*.css" {
  const text: string;
  export default text;
}

declare module "*.scenario" {
  const text: string;
  export default text;
}

// The build gathers these from web/lessons.
declare module "all:lessons" {
  const lessons: {
    name: string;
    part: "course" | "incidents";
    title: string;
    load: () => Promise<{ default: string }>;
  }[];
  export default lessons;
}
