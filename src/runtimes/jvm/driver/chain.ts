// Detects from a driver's source whether the driver could submit another job. The heuristic favors false
// positives.
import fs from 'node:fs';
import type { SourceLocation } from '../../../common/failure';
import { COMMENT_OR_LITERAL } from '../../../common/parsing/java-source';

const SUBMISSION_CALL = /\.\s*(?:waitForCompletion|submit)\s*\(|\b(?:runJob|submitJob)\s*\(/g;
const LOOP_KEYWORD = /\b(?:for|while|do|forEach)\b/;

/** Reads `file` without its comments and literals. Line numbers are preserved. */
function readCodeWithoutComments(file: string): string {
  return fs.readFileSync(file, 'latin1').replace(COMMENT_OR_LITERAL, (text) => text.replace(/[^\n]/g, ''));
}

function isInLoop(code: string, lineNumber: number): boolean {
  const lines = code.split('\n');
  /** The text before each unclosed brace, followed by the current statement. */
  const blockHeaders = [''];
  let parenthesisDepth = 0;
  for (const char of lines.slice(0, lineNumber - 1).join('\n')) {
    if (char === '(') parenthesisDepth++;
    if (char === ')') parenthesisDepth--;
    if (char === '}' && blockHeaders.length > 1) blockHeaders.pop();
    if (char === '{') blockHeaders.push('');
    else if (char === '}' || (char === ';' && parenthesisDepth === 0))
      blockHeaders[blockHeaders.length - 1] = '';
    else blockHeaders[blockHeaders.length - 1] += char;
  }
  return [...blockHeaders, lines[lineNumber - 1] ?? ''].some((header) => LOOP_KEYWORD.test(header));
}

/** `frames` are the calls that led to the first submission, innermost first. */
export function canSubmitMoreJobs(frames: SourceLocation[]): boolean {
  if (frames.length === 0) return true;
  const codeByPath = new Map(frames.map(({ path }) => [path, readCodeWithoutComments(path)]));
  const combinedCode = [...codeByPath.values()].join('\n');
  const countMatches = (pattern: RegExp): number => combinedCode.match(pattern)?.length ?? 0;
  // Each method on the call stack appears twice, as a declaration and as a call, unless it has another
  // caller.
  const methodNames = frames.map(({ text }) => text.replace(/.*\./, '')).filter((name) => /^\w+$/.test(name));
  const isCalledAgain = (name: string): boolean =>
    countMatches(new RegExp(`\\b${name}\\s*\\(`, 'g')) >
      2 * methodNames.filter((other) => other === name).length &&
    countMatches(new RegExp(`(?:[.=({;!&|]|\\breturn)\\s*${name}\\s*\\(`, 'g')) > 1;
  return (
    countMatches(SUBMISSION_CALL) > 1 ||
    methodNames.some(isCalledAgain) ||
    frames.some(({ path, line }) => isInLoop(codeByPath.get(path)!, line))
  );
}
