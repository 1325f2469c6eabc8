package inputformat.bridge.files;

import org.apache.hadoop.fs.FileSystem;

/** Reads the statistics that Hadoop's file systems record for every scheme. */
@SuppressWarnings("deprecation")
public final class FileSystemStatistics {

  private FileSystemStatistics() {}

  public static long getThreadBytesRead() {
    long sum = 0;
    for (FileSystem.Statistics statistics : FileSystem.getAllStatistics())
      sum += statistics.getThreadStatistics().getBytesRead();
    return sum;
  }

  /**
   * Returns the number of read operations. Remote file systems count each listing and each status request.
   */
  public static long getReadOperationCount() {
    long sum = 0;
    for (FileSystem.Statistics statistics : FileSystem.getAllStatistics()) sum += statistics.getReadOps();
    return sum;
  }

  public static long getTotalBytesRead() {
    long sum = 0;
    for (FileSystem.Statistics statistics : FileSystem.getAllStatistics()) sum += statistics.getBytesRead();
    return sum;
  }
}
