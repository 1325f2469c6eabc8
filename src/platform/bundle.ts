import path from 'node:path';

/** Returns the path of the file `name` in `dist`, whether this code runs from the bundle or from `src`. */
export function getBundledPath(name: string): string {
  return path.join(
    path.basename(__dirname) === 'dist' ? __dirname : path.join(__dirname, '../../dist'),
    name,
  );
}
