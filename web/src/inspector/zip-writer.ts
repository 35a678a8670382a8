// A script of its own, which loads when the first zip is made.
export { Zip, ZipDeflate } from "fflate";
