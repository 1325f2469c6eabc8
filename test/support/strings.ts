import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { ROOT } from './tools';

/** Returns the first argument of every `t()` call in src. */
export function collectTranslatedStrings() {
  const strings = new Set<string>();
  for (const name of fs.readdirSync(path.join(ROOT, 'src'), { recursive: true, encoding: 'utf8' }).sort()) {
    if (!/\.tsx?$/.test(name)) continue;
    const visitNode = (node: ts.Node) => {
      if (ts.isCallExpression(node) && ts.isIdentifier(node.expression) && node.expression.text === 't') {
        if (!ts.isStringLiteral(node.arguments[0]))
          throw new Error(`${name} calls t() with a first argument that is not a string literal`);
        strings.add(node.arguments[0].text);
      }
      node.forEachChild(visitNode);
    };
    visitNode(
      ts.createSourceFile(
        name,
        fs.readFileSync(path.join(ROOT, 'src', name), 'utf8'),
        ts.ScriptTarget.Latest,
      ),
    );
  }
  return [...strings];
}
