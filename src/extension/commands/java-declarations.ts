// Finds declarations in Java source text. Nothing is compiled, so this module is safe in an untrusted
// workspace.
import { COMMENT_OR_LITERAL } from '../../common/parsing/java-source';

export interface DeclaredMapper {
  /** The binary name, as accepted by `Class.forName`. */
  className: string;
  isNested: boolean;
  usesMapredApi: boolean;
  /** The character offset of the class declaration in the source. */
  offset: number;
}

const TYPE_OR_BRACE =
  /(?<![\w$.])(class|interface|enum|record)\s+([\p{ID_Start}_$][\p{ID_Continue}$]*)([^{};]*)|[{}]/gu;
const MAPPER_SUPERTYPE = /\b(?:extends|implements)\s+([\w.]{0,200}Mapper)\b/;
/** Jackson and Spring classes whose names end in Mapper, and that a Hadoop job may also use. */
const NON_HADOOP_MAPPER = /(?:Object|Json|Xml|Csv|Row)Mapper$/;
const JOB_SETUP_CALL =
  /\bJob\s*\.\s*getInstance\s*\(|\bnew\s+(?:[\w.]{0,100}\.)?Job(?:Conf)?\s*\(|\.\s*(?:waitForCompletion|runJob)\s*\(/;
const ENTRY_POINT = /\bvoid\s+main\s*\(|\bint\s+run\s*\(\s*(?:final\s+)?String\s*(?:\[|\.\.\.|\w+\s*\[)/g;

/** Replaces comments and literals with spaces, which preserves character offsets. */
const stripCommentsAndLiterals = (source: string): string =>
  source.replace(COMMENT_OR_LITERAL, (text) => ' '.repeat(text.length));

function stripTypeArguments(header: string): string {
  let depth = 0;
  return header.replace(/[<>]|[^<>]+/g, (token) => {
    if (token === '<') depth++;
    if (token === '>') depth--;
    return depth === 0 && token !== '>' ? token : ' ';
  });
}

/** Returns the concrete Mapper classes in `source`, of the old API (mapred) or the new API (mapreduce). */
export function findMappers(source: string): DeclaredMapper[] {
  if (!source.includes('Mapper') || !source.includes('org.apache.hadoop')) return [];
  const code = stripCommentsAndLiterals(source);
  const packageName = /\bpackage\s+([^\s;]+)/.exec(code)?.[1];
  const mappers: DeclaredMapper[] = [];
  /** One entry per open brace: the name of the type whose body it opens, or undefined for any other block. */
  const enclosingTypes: (string | undefined)[] = [];
  let pendingTypeName: string | undefined;
  let previousTokenEnd = 0;
  for (const { 0: token, 1: kind, 2: name, 3: header, index } of code.matchAll(TYPE_OR_BRACE)) {
    const modifiers = code.slice(previousTokenEnd, index).split(';').at(-1)!;
    previousTokenEnd = index + token.length;
    if (token === '{') enclosingTypes.push(pendingTypeName);
    if (token === '}') enclosingTypes.pop();
    pendingTypeName = code[previousTokenEnd] === '{' ? name : undefined;
    if (kind !== 'class' || /\babstract\b/.test(modifiers) || enclosingTypes.includes(undefined)) continue;
    const supertypeClause = stripTypeArguments(header).replaceAll(',', ' implements ');
    const mapperSupertype = MAPPER_SUPERTYPE.exec(supertypeClause)?.[1];
    if (!mapperSupertype || NON_HADOOP_MAPPER.test(mapperSupertype)) continue;
    mappers.push({
      className: [packageName, [...enclosingTypes, name].join('$')].filter(Boolean).join('.'),
      isNested: enclosingTypes.length > 0,
      usesMapredApi: /\bimplements\s+[\w.]*Mapper\b/.test(supertypeClause),
      offset: index,
    });
  }
  return mappers;
}

/** Returns the character offsets of `main` and of a Tool's `run` method, if `source` sets up a Hadoop job. */
export function findDriverEntryPoints(source: string): number[] {
  if (!source.includes('org.apache.hadoop.mapred')) return [];
  const code = stripCommentsAndLiterals(source);
  if (!code.includes('org.apache.hadoop.mapred') || !JOB_SETUP_CALL.test(code)) return [];
  return Array.from(code.matchAll(ENTRY_POINT), ({ index }) => index);
}
