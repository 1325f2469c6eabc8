import type { Finding } from '../../common/data/findings';
import { findIgnoredProperties } from './configuration';
import { findUnknownCodecs } from './configuration/codecs';
import { type FindingContext, ignoreInvalidProperty } from './context';
import { checkNoSplits } from './empty-results';
import { checkIndexesReadAsData } from './files/indexes';
import {
  checkColonInName,
  findHiddenFiles,
  findSmallFiles,
  findUnreachableDirectories,
  findUnsplittableFiles,
} from './files/listing';
import { findPartialCopies } from './files/partial-copies';
import { checkTableDirectory } from './files/table-directory';
import { checkLzoDependency } from './lzo';
import { checkProgress, findStaleBytes, findStaleRecord, checkSplitCoverage } from './readers';
import {
  checkLegacyCalendar,
  findEmptySplitsInFooters,
  findExcludedInput,
  findOversizedRowGroup,
} from './row-files';
import { findSerializedObjects } from './serialized-objects';
import { getDataFrameFindings } from './spark';

const getBuildFindings = ({ plan }: FindingContext): Finding[] => plan.findings ?? [];

const CONTEXT_CHECKS = [
  getBuildFindings,
  checkTableDirectory,
  checkNoSplits,
  findIgnoredProperties,
  findUnknownCodecs,
  getDataFrameFindings,
  findUnsplittableFiles,
  findExcludedInput,
  checkLegacyCalendar,
  findSerializedObjects,
  findOversizedRowGroup,
  findEmptySplitsInFooters,
  findSmallFiles,
  checkColonInName,
  findUnreachableDirectories,
  findPartialCopies,
  checkIndexesReadAsData,
];
const READER_CHECKS = [findStaleRecord, findStaleBytes, checkProgress, checkSplitCoverage];

/** Runs the checks that need only the `FindingContext`, and no reader diagnostics. */
export function runContextChecks(context: FindingContext): Finding[] {
  return [
    ...CONTEXT_CHECKS,
    ...(context.builtinFormat ? [] : READER_CHECKS),
    checkLzoDependency,
    findHiddenFiles,
  ].flatMap((runCheck) => ignoreInvalidProperty(() => runCheck(context)));
}
