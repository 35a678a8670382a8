// What only an author needs. The build makes it a script of its own, which is loaded when it is first asked for. So it has
// its own copy of each module that it imports, and must import none that holds state.
export { EmbedEditor } from "./embed-editor.js";
export { savePicture } from "./save-picture.js";
