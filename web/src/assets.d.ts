// The build turns these files into their text.
declare module "*.css" {
  const text: string;
  export default text;
}

declare module "*.scenario" {
  const text: string;
  export default text;
}
