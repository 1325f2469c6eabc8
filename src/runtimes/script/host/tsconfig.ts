// Reads the options in the nearest tsconfig.json that affect a source file's runtime behavior.
import path from 'node:path';
import { createPathsMatcher, getTsconfig } from 'get-tsconfig';

export interface EmitOptions {
  experimentalDecorators?: boolean;
  emitDecoratorMetadata?: boolean;
  useDefineForClassFields: boolean;
}

const findTsconfig = (file: string): ReturnType<typeof getTsconfig> => {
  try {
    return getTsconfig(path.dirname(file));
  } catch {
    // The base configuration in `extends` may not be installed, and a reader must run without installed
    // packages.
    return null;
  }
};

export function getEmitOptions(file: string): EmitOptions {
  const options = findTsconfig(file)?.config.compilerOptions ?? {};
  const isBeforeEs2022 = /^es(?:[356]|201\d|202[01])$/i.test(options.target ?? '');
  const {
    experimentalDecorators,
    emitDecoratorMetadata,
    useDefineForClassFields = !isBeforeEs2022,
  } = options;
  return { experimentalDecorators, emitDecoratorMetadata, useDefineForClassFields };
}

/** Returns the candidate paths for `specifier` according to the `paths` and `baseUrl` options. */
export function resolveAliases(specifier: string, importerFile: string): string[] {
  const config = findTsconfig(importerFile);
  return (config && createPathsMatcher(config)?.(specifier)) ?? [];
}
