// Compiles a user's source to a function that runs it as a module.
import { SourceMap, type SourceMapPayload } from 'node:module';
import { pathToFileURL } from 'node:url';
import vm from 'node:vm';
import { transform } from 'sucrase';
import { createCompileError } from '../../process/reader-errors';
import { type ModuleBindings, collectDeclarations } from './module-state';
import { analyzeModule, IMPORT_META } from './syntax';
import { getEmitOptions } from './tsconfig';

const WRAPPER_PARAMETER_NAMES = ['exports', 'require', 'module', '__filename', '__dirname', IMPORT_META];
/**
 * Matches syntax that requires the TypeScript compiler. Sucrase drops namespaces as type-only, and passes
 * through decorators, `accessor` and `using`, which Node does not support.
 */
const NEEDS_LOWERING =
  /(?:^|[;}])\s*(?:export\s+)?(?:namespace|module)\s+[\w$.]+\s*\{|(?:^|[;{}(,]|\bexport|\bdefault)[ \t]*@[\w$(]|\b(?:accessor|using)\s+[#\w$]+\s*[:=;]/m;

export type ModuleBody = (
  ...args: unknown[]
) => ModuleBindings | undefined | Promise<ModuleBindings | undefined>;

export interface CompiledModule {
  body: ModuleBody;
  /** The specifiers of the module's import declarations, in order. */
  imports: string[];
  isAsync: boolean;
  /**
   * Maps a generated position to its source line. Undefined for Sucrase's output, which preserves line
   * numbers.
   */
  getSourceLine?: (line: number, column: number) => number | undefined;
}

// eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded only when it is needed
const loadTypeScriptCompiler = (): typeof import('./full-compiler') => require('./full-compiler') as never;

/**
 * `sourceMap` maps `javaScript` to the user's source. Its line numbers are also valid for the wrapped code
 * that runs.
 */
function createCompiledModule(
  file: string,
  javaScript: string,
  sourceMap: object | undefined,
): CompiledModule {
  const { code, program, imports, isAsync } = analyzeModule(javaScript);
  const declarations = program && collectDeclarations(program);
  // If the module's declarations are its only state, the body returns its `ModuleBindings`. The epilogue is
  // transformed by Sucrase too, which renames exported variables.
  const epilogue = declarations
    ? `\n;return () => ({ variables: [${declarations.variables.join()}], functions: [${declarations.functions.join()}] });`
    : '';
  const statements = transform(code.replace(/^#!/, '//') + epilogue, {
    transforms: ['imports'],
    disableESTransforms: true,
  }).code;
  const encodedSourceMap =
    sourceMap &&
    Buffer.from(JSON.stringify({ ...sourceMap, sources: [pathToFileURL(file).href] })).toString('base64');
  const sourceMapComment = encodedSourceMap
    ? `\n//# ${'sourceMappingURL'}=data:application/json;base64,${encodedSourceMap}`
    : '';
  // The nested function lets the module declare a variable such as `__dirname` without conflicting with a
  // wrapper parameter.
  const wrappedCode = `return (${isAsync ? 'async ' : ''}() => {${statements}\n})()${sourceMapComment}`;
  return {
    body: vm.compileFunction(wrappedCode, WRAPPER_PARAMETER_NAMES, { filename: file }) as ModuleBody,
    imports,
    isAsync,
  };
}

export function compileModule(file: string, source: string, includeSourceMap: boolean): CompiledModule {
  try {
    const isTypeScript = /ts$/.test(file);
    const emitOptions = isTypeScript ? getEmitOptions(file) : { useDefineForClassFields: true };
    // Sucrase always runs first, because it reports syntax errors.
    const sucraseResult = transform(source, {
      transforms: isTypeScript ? ['typescript'] : [],
      // Sucrase's ES transform initializes class fields by assignment, as older TypeScript targets do.
      disableESTransforms: emitOptions.useDefineForClassFields,
      filePath: file,
      sourceMapOptions: includeSourceMap ? { compiledFilename: file } : undefined,
    });
    if (!NEEDS_LOWERING.test(source.replace(/\/\*[^]*?\*\//g, '')))
      return createCompiledModule(file, sucraseResult.code, sucraseResult.sourceMap);
    const { code, map } = loadTypeScriptCompiler().transpileSource(source, emitOptions);
    const payload = JSON.parse(map) as SourceMapPayload;
    const sourceMap = new SourceMap(payload);
    return {
      ...createCompiledModule(file, code, includeSourceMap ? payload : undefined),
      getSourceLine: (line, column) =>
        (sourceMap.findOrigin(line, column) as { lineNumber?: number }).lineNumber,
    };
  } catch (error) {
    const { message, stack, loc } = error as Error & { loc?: { line: number; column: number } };
    const text = message.replace(`Error transforming ${file}: `, '').replace(/ \(\d+:\d+\)$/, '');
    const line = loc?.line ?? Number(/:(\d+)\n/.exec(stack ?? '')?.[1] ?? 1);
    throw createCompileError([{ path: file, line, column: loc?.column, text }]);
  }
}
