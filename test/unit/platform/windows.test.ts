// Tests the Windows-only logic on any platform, by passing Windows path rules.
import assert from 'node:assert/strict';
import { win32 } from 'node:path';
import { getPathRoot, Path } from '../../../src/engine/fs/path';
import { quoteShellArgument } from '../../../src/features/codegen/copy-as';
import { getTreeKillCommand } from '../../../src/platform/cleanup';
import { resolveInputPatterns, splitClasspath, toLiteralPattern } from '../../../src/platform/paths';

describe('Windows support', () => {
  it('treats a backslash as a path separator, and a drive or a UNC server as a root', () => {
    const inputPatterns = [
      'logs\\*.txt,..\\..\\..\\up',
      'D:\\data\\a',
      '\\\\server\\share\\a',
      'file:///E:/a',
      'webhdfs://host:9870/a',
    ];
    assert.deepEqual(resolveInputPatterns(inputPatterns, {}, 'C:\\work\\[x]', win32), [
      'C:/work/\\[x\\]/logs/*.txt',
      'C:/up',
      'D:/data/a',
      '//server/share/a',
      'E:/a',
      'webhdfs://host:9870/a',
    ]);
    assert.equal(toLiteralPattern('c:\\a [1]\\b,c', win32), 'c:/a \\[1\\]/b,c');
    assert.deepEqual(
      [getPathRoot('//server/share/a'), String(new Path('C:/a').getParent())],
      ['//server/', 'C:/'],
    );
  });

  it('splits a class path at semicolons', () => {
    assert.deepEqual(splitClasspath('C:\\lib\\*;D:\\classes;', win32), ['C:\\lib\\*', 'D:\\classes']);
  });

  it('kills a process tree with taskkill', () => {
    assert.deepEqual(getTreeKillCommand(42, 'win32'), ['taskkill', '/pid', '42', '/t', '/f']);
  });

  it('quotes arguments for PowerShell', () => {
    assert.deepEqual(
      ['-D', 'a.b=c', "it's $x", 'k=\t$'].map((argument) => quoteShellArgument(argument, 'powershell')),
      ['-D', "'a.b=c'", "'it''s $x'", '"k=$([char]0x09)`$"'],
    );
  });
});
