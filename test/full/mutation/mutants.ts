// Correct record readers, and seeded mutants of them. Each reader is written once, in statements that are
// valid in both Java and TypeScript.
import { Random } from '../../support/random';

interface ReaderDefinition {
  /** The statements of `initializePosition()`, a `---` line, and the statements of `readRecord()`. */
  code: string;
  /** The content of the input file as a Latin-1 string, with one character per byte. */
  input: string;
  /** An ordinary record that is repeated before and after `input` to make a large file. */
  filler: string;
}

const encodeUtf8AsLatin1 = (text: string) => Buffer.from(text).toString('latin1');

export const CORRECT_READERS: Record<string, ReaderDefinition> = {
  lines: {
    input: encodeUtf8AsLatin1('one\n\nnaïve café\nx\nthe last line'),
    filler: 'plain line\n',
    code: `
      this.pos = this.start;
      if (this.start != 0) this.pos = this.findLineEnd(this.pos) + 1;
      ---
      if (this.pos > this.end || this.pos >= this.size) return false;
      int key = this.pos;
      int stop = this.findLineEnd(this.pos);
      this.pos += this.countBytes(key, stop) + 1;
      return this.emitRecord(key, this.getText(key, stop), "");`,
  },
  filter: {
    input: 'keep\n#no\n#nor this\nyes\n#\nlast\n',
    filler: 'kept line\n',
    code: `
      this.pos = this.start;
      while (this.pos > 0 && this.pos < this.size && this.getByte(this.pos - 1) != 10) this.pos += 1;
      ---
      while (this.pos < this.end && this.getByte(this.pos) == 35) this.pos = this.findLineEnd(this.pos) + 1;
      if (this.pos >= this.end) return false;
      int key = this.pos;
      this.pos = this.findLineEnd(key) + 1;
      return this.emitRecord(key, this.getText(key, this.pos - 1), "");`,
  },
  header: {
    input: encodeUtf8AsLatin1('id,name\n1,Zoë\n22,Al\n333,Bo\n4,\n'),
    filler: '55,Ann\n',
    code: `
      this.header = this.getText(0, this.findLineEnd(0));
      this.pos = this.start;
      if (this.start > 0) this.pos = this.findLineEnd(this.start - 1) + 1;
      if (this.start == 0) this.pos = this.findLineEnd(this.pos) + 1;
      ---
      if (this.pos >= this.end) return false;
      int stop = this.findLineEnd(this.pos);
      int key = this.pos;
      this.pos += this.countBytes(key, stop) + 1;
      return this.emitRecord(key, this.getText(key, stop), this.header);`,
  },
  objects: {
    input: encodeUtf8AsLatin1('{"a":"é"}{"b":[1]} \n{}{"c":"long text"}'),
    filler: '{"a":"b"}',
    code: `
      this.pos = this.start;
      ---
      while (this.pos < this.end && this.getByte(this.pos) != 123) this.pos += 1;
      if (this.pos >= this.end) return false;
      int key = this.pos;
      int stop = key;
      while (stop < this.size && this.getByte(stop) != 125) stop += 1;
      this.pos = key + this.countBytes(key, stop) + 1;
      return this.emitRecord(key, this.getText(key, stop + 1), "");`,
  },
  entries: {
    input: 'E1\n at a\n at b\nE2\nE3 failed\n at c\n',
    filler: 'E0 fine\n',
    code: `
      this.pos = this.start;
      if (this.start > 0) this.pos = this.findLineEnd(this.start - 1) + 1;
      while (this.pos < this.size && this.getByte(this.pos) == 32) this.pos = this.findLineEnd(this.pos) + 1;
      ---
      if (this.pos >= this.end) return false;
      int key = this.pos;
      this.pos = this.findLineEnd(key) + 1;
      while (this.pos < this.size && this.getByte(this.pos) == 32) this.pos = this.findLineEnd(this.pos) + 1;
      return this.emitRecord(key, this.getText(key, this.pos - 1), "");`,
  },
  fixed: {
    input: 'aaaaabbbbbcc  cddddd00000eeeee',
    filler: 'fffff',
    code: `
      this.pos = this.start;
      if (this.pos % 5 != 0) this.pos += 5 - this.pos % 5;
      ---
      if (this.pos >= this.end || this.pos + 5 > this.size) return false;
      this.pos += 5;
      return this.emitRecord(this.pos - 5, this.getText(this.pos - 5, this.pos), "");`,
  },
  counterKeys: {
    input: 'first\nsame\nsame\n\nthe fifth one\n',
    filler: 'one more\n',
    code: `
      this.pos = this.start;
      if (this.start != 0) this.pos = this.findLineEnd(this.pos) + 1;
      ---
      if (this.pos > this.end || this.pos >= this.size) return false;
      int from = this.pos;
      this.pos = this.findLineEnd(from) + 1;
      this.count += 1;
      return this.emitRecord(this.count, this.getText(from, this.pos - 1), "");`,
  },
};

/**
 * Each operator is a pattern followed by its replacements. One mutation replaces one match of the pattern.
 */
const MUTATION_OPERATORS: [RegExp, ...string[]][] = [
  [/ < /g, ' <= ', ' != '],
  [/ <= /g, ' < '],
  [/ > /g, ' >= '],
  [/ >= /g, ' > ', ' == '],
  [/ == /g, ' != ', ' >= '],
  [/ != /g, ' == ', ' > '],
  [/ [+-] 1\b/g, '', ' + 2', ' - 2'],
  [/ && /g, ' || '],
  [/ \|\| /g, ' && '],
  [/while/g, 'if'],
  [/this\.start\b/g, '0', '(this.start + 1)', 'this.end'],
  [/this\.end\b/g, 'this.size', '(this.end - 1)', '(this.end + 1)'],
  [/this\.size\b/g, 'this.end'],
  [/this\.countBytes/g, 'this.countCharacters'],
  [/^ *(?:if|while|this)\b.*;$/gm, ''],
  [/if \(this\.start [!=>]+ 0\)/g, ''],
  [/emitRecord\(key/g, 'emitRecord(key - this.start'],
  [/this\.findLineEnd\(([^()]*)\)/g, 'Math.min(this.end, this.findLineEnd($1))'],
  [
    /this\.header = (.*);/g,
    'if (this.start == 0) this.header = $1;',
    'if (this.start == 0) Shared.header = $1; this.header = Shared.header;',
  ],
  [/this\.count \+= 1;/g, 'Shared.count += 1; this.count = Shared.count;'],
  [/if \(this\.start != 0\)/g, 'Shared.count += 1; if (Shared.count > 1)'],
];

function listMutations(code: string) {
  return MUTATION_OPERATORS.flatMap(([pattern, ...replacements]) =>
    [...code.matchAll(pattern)].flatMap(({ index, 0: matchedText, 1: group }) =>
      replacements.map(
        (replacement) =>
          code.slice(0, index) + replacement.replace('$1', group) + code.slice(index + matchedText.length),
      ),
    ),
  );
}

export interface Mutant extends ReaderDefinition {
  name: string;
  mutationCount: number;
}

/**
 * Returns the correct readers, every mutant with one mutation, and up to `doubleMutantCount` random mutants
 * with two, without duplicates.
 */
export function generateMutants(doubleMutantCount: number, seed: number): Mutant[] {
  const random = new Random(seed);
  const readers = Object.values(CORRECT_READERS).map((reader) => ({ ...reader, mutationCount: 0 }));
  const singleMutants = readers.flatMap((reader) =>
    listMutations(reader.code).map((code) => ({ ...reader, code, mutationCount: 1 })),
  );
  const doubleMutants = Array.from({ length: doubleMutantCount }, () => random.pick(singleMutants)).map(
    (singleMutant) => ({
      ...singleMutant,
      code: random.pick(listMutations(singleMutant.code)),
      mutationCount: 2,
    }),
  );
  const mutantsByCode = new Map(
    [...doubleMutants, ...singleMutants, ...readers].map((mutant) => [mutant.code, mutant]),
  );
  return [...mutantsByCode.values()].map((mutant, index) => ({ ...mutant, name: `Mutant${index}` }));
}

/**
 * Returns the bodies of `initializePosition()` and `readRecord()`. Each loop gets a step limit, so that an
 * infinite loop throws instead of timing out.
 */
const getMethodBodies = ({ code }: Mutant) =>
  code.replace(/while \((.*)\) (?=this|stop)/g, 'while (this.consumeStep() && ($1)) ').split('---');

export function generateScriptSource(mutant: Mutant) {
  const [initializeBody, readRecordBody] = getMethodBodies(mutant).map((body) =>
    body.replace(/\bint /g, 'let '),
  );
  return `const { FileInputFormat } = require('inputformat-preview');
const { MutantReader } = require('./MutantReader');
const Shared = { header: '', count: 0 };
module.exports = class extends FileInputFormat {
  createRecordReader() {
    return new (class extends MutantReader { initializePosition() { ${initializeBody} } readRecord() { ${readRecordBody} } })();
  }
};`;
}

export function generateJavaSource(mutant: Mutant) {
  const [initializeBody, readRecordBody] = getMethodBodies(mutant);
  return `public class ${mutant.name} extends MutantReader.Format {
  static class Shared { static String header = ""; static int count; }
  public MutantReader createReader() {
    return new MutantReader() { protected void initializePosition() { ${initializeBody} } protected boolean readRecord() { ${readRecordBody} } };
  }
}`;
}
