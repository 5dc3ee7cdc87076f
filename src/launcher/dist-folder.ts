// Every part of the command line is bundled into a file directly inside dist/.

export const DIST_FOLDER: string = __dirname;
