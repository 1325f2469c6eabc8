// Wraps the TypeScript compiler, which is bundled as a separate file because the compiler is large and few
// readers need it.
import ts from 'typescript';
import type { EmitOptions } from './tsconfig';

/** Returns JavaScript that Node can run, still as an ES module, and its source map. */
export function transpileSource(source: string, emitOptions: EmitOptions): { code: string; map: string } {
  const { outputText, sourceMapText } = ts.transpileModule(source, {
    fileName: 'reader.ts',
    compilerOptions: {
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.Preserve,
      sourceMap: true,
      ...emitOptions,
    },
  });
  return { code: outputText.replace(/\/\/# source\w+=.*$/, ''), map: sourceMapText! };
}
