import type { SplitInfo, SplitPart } from '../../common/data/splits';
import { Path } from '../../engine/fs/path';
import { CombineFileSplit, FileSubSplit, FileSplit, type InputSplit } from '../../engine/mapreduce/split';
import { requireSynchronous } from '../../engine/validation/synchronous';

export function getSplitParts(split: InputSplit): SplitPart[] {
  const parts =
    split instanceof CombineFileSplit ? split.parts : [split].filter((part) => part instanceof FileSplit);
  return parts.map((part) => ({
    path: part.getPath().toString(),
    start: part.getStart(),
    length: part.getLength(),
  }));
}

export function describeSplit(split: InputSplit): SplitInfo {
  const hasInMemoryHosts = split instanceof FileSplit && split.inMemoryHosts.length > 0;
  return {
    parts: getSplitParts(split),
    hosts: requireSynchronous('getLocations', split.getLocations()),
    inMemoryHosts: hasInMemoryHosts ? split.inMemoryHosts : undefined,
  };
}

export function createSplitFromParts(parts: SplitPart[], isCombined: boolean): InputSplit {
  const splits = parts.map(({ path, start, length, of }) =>
    of
      ? new FileSubSplit(new FileSplit(new Path(path), of.start, of.length), start, length)
      : new FileSplit(new Path(path), start, length),
  );
  return isCombined ? new CombineFileSplit(splits) : splits[0];
}
