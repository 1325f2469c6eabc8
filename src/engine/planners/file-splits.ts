import type { HadoopApi } from '../../common/data/job';
import type { Configuration } from '../conf/configuration';
import type { BlockLocation, FileStatus } from '../fs/file-system';
import { FileSplit, findLastAtOrBefore, type SplitList } from '../mapreduce/split';
import { countSplits } from './split-size';

/**
 * Returns the hosts of a split that spans blocks. The old API (mapred) prefers the racks, and within them the
 * hosts, that store most of the split's bytes. The old API reports host addresses, not host names.
 */
function sortHosts(blocks: BlockLocation[], start: number, end: number): string[] {
  const racks = new Map<string, { bytes: number; hosts: Map<string, number> }>();
  for (const block of blocks) {
    const bytes = Math.min(end, block.offset + block.length) - Math.max(start, block.offset);
    (block.names ?? block.hosts).forEach((host, i) => {
      const rack = racks.get(block.racks[i]) ?? { bytes: 0, hosts: new Map<string, number>() };
      racks.set(block.racks[i], rack);
      if (block.racks.indexOf(block.racks[i]) === i) rack.bytes += bytes;
      rack.hosts.set(host, (rack.hosts.get(host) ?? 0) + bytes);
    });
  }
  return [...racks.values()]
    .sort((a, b) => b.bytes - a.bytes)
    .flatMap((rack) => [...rack.hosts].sort((a, b) => b[1] - a[1]).map(([host]) => host.replace(/:\d+$/, '')))
    .slice(0, blocks[0].hosts.length);
}

/** The equal-sized splits of one file. Block locations are fetched on the first access to a split. */
export class FileSplitList implements SplitList {
  readonly length: number;
  private blocks?: BlockLocation[];

  constructor(
    private readonly file: FileStatus,
    private readonly splitSize: number,
    private readonly conf: Configuration,
    private readonly api: HadoopApi,
  ) {
    this.length = file.getLen() === 0 ? 1 : countSplits(file.getLen(), splitSize);
  }

  at(index: number): FileSplit {
    const path = this.file.getPath();
    if (this.file.getLen() === 0) return new FileSplit(path, 0, 0);
    const start = index * this.splitSize;
    const end = index === this.length - 1 ? this.file.getLen() : start + this.splitSize;
    this.blocks ??= path.getFileSystem(this.conf).getFileBlockLocations(this.file);
    const { blocks } = this;
    const [firstBlockIndex, lastBlockIndex] = [start, end - 1].map((offset) =>
      findLastAtOrBefore(blocks.length, (i) => blocks[i].offset, offset),
    );
    if (this.api === 'mapred' && lastBlockIndex > firstBlockIndex)
      return new FileSplit(
        path,
        start,
        end - start,
        sortHosts(blocks.slice(firstBlockIndex, lastBlockIndex + 1), start, end),
      );
    return new FileSplit(
      path,
      start,
      end - start,
      blocks[firstBlockIndex]?.hosts,
      blocks[firstBlockIndex]?.cachedHosts,
    );
  }
}
