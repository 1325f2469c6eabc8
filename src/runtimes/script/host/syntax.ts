// Analyzes and rewrites a module's JavaScript, so that the loader can run it as a function body.
import { type AnyNode, parse, type Program } from 'acorn';

/** Has the same length as `import.meta`, so that column numbers are preserved. */
export const IMPORT_META = 'import_meta';
/** Maps each name that the loader reserves to the replacement name for a module's conflicting variable. */
const RESERVED_NAME_REPLACEMENTS = new Map([
  ['require', 'requir_'],
  ['exports', 'export_'],
]);

export interface ParsedModule {
  code: string;
  /** Undefined if the script is not a valid ES module. */
  program?: Program;
  /** The specifiers of the module's import declarations, in order. */
  imports: string[];
  /** Whether the module has an `await` outside any function. */
  isAsync: boolean;
}

function walkSyntaxTree(
  node: AnyNode,
  visitNode: (node: AnyNode, isInFunction: boolean) => void,
  isInFunction = false,
): void {
  visitNode(node, isInFunction);
  for (const [propertyName, children] of Object.entries(node)) {
    const isName =
      (propertyName === 'property' || propertyName === 'key') && !(node as { computed?: boolean }).computed;
    for (const child of isName ? [] : [children as AnyNode | null].flat())
      if (typeof child?.type === 'string')
        walkSyntaxTree(child, visitNode, isInFunction || node.type.includes('Function'));
  }
}

function parseModule(code: string): Program | undefined {
  try {
    return parse(code, { ecmaVersion: 'latest', sourceType: 'module' });
  } catch {
    return undefined;
  }
}

export function analyzeModule(originalCode: string): ParsedModule {
  const program = parseModule(originalCode);
  if (!program) return { code: originalCode, imports: [], isAsync: false };
  const declaredNames = program.body.flatMap((statement) =>
    statement.type === 'VariableDeclaration'
      ? statement.declarations.map(({ id }) => id.type === 'Identifier' && id.name)
      : [],
  );
  let code = originalCode;
  let isAsync = false;
  const replaceNode = ({ start, end }: AnyNode, name: string): void => {
    code = code.slice(0, start) + name.padEnd(end - start) + code.slice(end);
  };
  walkSyntaxTree(program, (node, isInFunction) => {
    if (node.type === 'MetaProperty' && node.meta.name === 'import') replaceNode(node, IMPORT_META);
    if (
      node.type === 'Identifier' &&
      RESERVED_NAME_REPLACEMENTS.has(node.name) &&
      declaredNames.includes(node.name)
    ) {
      node.name = RESERVED_NAME_REPLACEMENTS.get(node.name)!;
      replaceNode(node, node.name);
    }
    isAsync ||=
      !isInFunction && (node.type === 'AwaitExpression' || (node.type === 'ForOfStatement' && node.await));
  });
  const imports = program.body.flatMap((statement) =>
    'source' in statement && statement.source ? String(statement.source.value) : [],
  );
  return { code, program, imports, isAsync };
}
