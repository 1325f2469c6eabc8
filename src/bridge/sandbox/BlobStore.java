package inputformat.sandbox;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Manages the sandbox's directory and enforces its size limit. The user's code writes to blobs through
 * ordinary file descriptors, so a monitor thread measures the directory.
 */
final class BlobStore {

  private static final int MAX_BLOB_COUNT = 200_000;
  private static final int MAX_NAME_LENGTH = 60;
  private static final long MIN_MONITOR_INTERVAL_MS = 50;
  /** The ratio of the monitor's sleep time to the duration of its last measurement. */
  private static final int MONITOR_IDLE_FACTOR = 5;
  /**
   * The name prefix of a sparse blob, which has only a file's length and attributes, and does not count
   * toward the limit.
   */
  private static final String SPARSE_PREFIX = "sparse-";

  final Path directory;
  private final long limitBytes;
  private final Consumer<DeniedException> onLimitExceeded;
  private final AtomicLong nextBlobId = new AtomicLong();
  /**
   * The directory's size at the last measurement, plus the bytes that have been reserved since that
   * measurement.
   */
  private final AtomicLong usedBytes = new AtomicLong();
  private volatile int blobCount;
  private volatile String largestBlobName;

  BlobStore(Path directory, long limitBytes, Consumer<DeniedException> onLimitExceeded) {
    this.directory = directory;
    this.limitBytes = limitBytes;
    this.onLimitExceeded = onLimitExceeded;
  }

  Path allocateBlob(LayerEntry entry, long byteCount) throws IOException {
    if (usedBytes.addAndGet(byteCount) > limitBytes) {
      Sandbox.runUnsandboxed(this::measureUsage);
      if (usedBytes.get() + byteCount > limitBytes) {
        OperationLog.recordDeniedOperation("write", entry.path);
        throw createSizeError("Modifying " + entry.path + " requires a copy of " + byteCount + " bytes.");
      }
      usedBytes.addAndGet(byteCount);
    }
    return createBlobPath("", entry);
  }

  Path allocateSparseBlob(LayerEntry entry) {
    return createBlobPath(SPARSE_PREFIX, entry);
  }

  /** The blob name ends with the file's name, because Windows identifies a library by its file extension. */
  private Path createBlobPath(String prefix, LayerEntry entry) {
    long id = nextBlobId.getAndIncrement();
    if (id == 0) startMonitor();
    String name = entry.name.substring(Math.max(0, entry.name.length() - MAX_NAME_LENGTH));
    return directory.resolve(prefix + id + "-" + name.replaceAll("[^\\w.-]|\\.$", "_"));
  }

  /** Returns false if the blob could not be deleted, as happens to an open file on Windows. */
  boolean deleteBlob(String blob) {
    return Sandbox.runUnsandboxed(() -> new File(blob).delete());
  }

  private Void measureUsage() {
    File[] blobs = directory.toFile().listFiles();
    if (blobs == null) return null;
    long totalBytes = 0;
    long largestBytes = -1;
    for (File blob : blobs) {
      long byteCount = blob.isFile() && !isSparseOrSymbolicLink(blob) ? blob.length() : 0;
      totalBytes += byteCount;
      if (byteCount <= largestBytes) continue;
      largestBytes = byteCount;
      largestBlobName = blob.getName().substring(blob.getName().indexOf('-') + 1);
    }
    blobCount = blobs.length;
    usedBytes.set(totalBytes);
    return null;
  }

  /**
   * Returns whether `blob` is sparse or a symbolic link, so that its length belongs to a file stored
   * elsewhere.
   */
  private static boolean isSparseOrSymbolicLink(File blob) {
    return blob.getName().startsWith(SPARSE_PREFIX) || Files.isSymbolicLink(blob.toPath());
  }

  private DeniedException createSizeError(String detail) {
    return new DeniedException.SizeLimitException(
      "The write sandbox exceeded its size limit of " + limitBytes + " bytes. " + detail
    );
  }

  private void startMonitor() {
    Thread monitor = new Thread(this::monitorUsage, "sandbox-size-monitor");
    monitor.setDaemon(true);
    monitor.start();
  }

  private void monitorUsage() {
    while (true) {
      long startMs = System.currentTimeMillis();
      Sandbox.runUnsandboxed(this::measureUsage);
      long idleMs = MONITOR_IDLE_FACTOR * (System.currentTimeMillis() - startMs);
      if (usedBytes.get() > limitBytes) onLimitExceeded.accept(
        createSizeError("The largest file is " + largestBlobName + ".")
      );
      else if (blobCount > MAX_BLOB_COUNT) onLimitExceeded.accept(
        new DeniedException(
          "The write sandbox exceeded its limit of " + MAX_BLOB_COUNT + " files and directories."
        )
      );
      try {
        Thread.sleep(Math.max(MIN_MONITOR_INTERVAL_MS, idleMs));
      } catch (InterruptedException ignored) {
        // The user's code may interrupt every thread, which must not end the monitor.
      }
    }
  }
}
