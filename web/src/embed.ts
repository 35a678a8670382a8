// The script of dist/embed.html. It makes a figure of its own address: embed.html?view=log&theme=dark#run=…
const given = new URLSearchParams(`${location.search.slice(1)}&${location.hash.slice(1)}`);
const figure = document.createElement("logarium-playground");
for (const name of ["view", "focus", "controls", "theme", "autoplay", "page", "lesson", "run"]) {
  const value = given.get(name);
  if (value !== null) figure.setAttribute(name === "run" ? "link" : name, value);
}
document.querySelector("main")?.append(figure);
addEventListener("hashchange", () => location.reload());

export {};
