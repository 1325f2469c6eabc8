import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';
import { allowedImports } from './scripts/allowed-imports.mjs';

const vscode = {
  regex: '^vscode$',
  message: 'Only src/extension imports vscode, and its controller does not.',
};
const files = {
  regex: '^(?:node:)?(?:fs|child_process|net|https?)(?:/|$)',
  message: 'Bytes come from a ByteSource or InputFiles.',
};
const node = { regex: '^node:', message: 'This runs in the webview.' };
const restrict = (where, ...patterns) => ({
  files: [where],
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

export default ts.config(
  { ignores: ['dist', 'build', '.cache', '.vscode-test', '**/*.as.ts', 'examples/**/*.d.ts'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      'no-nested-ternary': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector:
            'AssignmentExpression:not(ExpressionStatement > *, ForStatement > .init, ForStatement > .update, ForStatement > SequenceExpression > *)',
          message: 'Give the assignment a statement of its own.',
        },
        {
          selector:
            'ExpressionStatement > CallExpression[callee.object.name="fc"][callee.property.name="assert"]',
          message: 'Await it, or the test passes before the property is checked.',
        },
        {
          selector:
            ':matches(ForStatement, ForOfStatement, WhileStatement) VariableDeclaration[kind="using"]',
          message:
            "Move `using` out of the loop: esbuild's output rethrows one iteration's error in the later ones.",
        },
      ],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { layers: { rules: { 'allowed-imports': allowedImports } } },
    rules: {
      'layers/allowed-imports': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  restrict('src/**', vscode),
  restrict('src/extension/**'),
  restrict('src/extension/panel/controller/**', vscode),
  restrict('src/{common,webview}/**', vscode, node),
  restrict('src/engine/**', vscode, files),
  restrict('src/features/{codegen,detection,findings,mapreduce,preview,task-log,tuning}/**', vscode, files),
);
