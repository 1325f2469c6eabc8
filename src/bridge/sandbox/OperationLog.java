package inputformat.sandbox;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** The redirected and denied operations that have not been reported yet, without duplicates. */
public final class OperationLog {

  /**
   * Much higher than the limits in common/data/file-operations.ts, so a log that overflows this limit is
   * always reported as truncated.
   */
  private static final int MAX_PENDING_COUNT = 100_000;
  /**
   * Matches the random number in a createTempFile name. The number is replaced by "*", so that the temporary
   * files of all tasks share one log entry.
   */
  private static final Pattern RANDOM_NUMBER_PATTERN = Pattern.compile("\\d{15,20}");
  private static final String REDIRECTED = "redirected";

  private static final List<FileOperation> PENDING_OPERATIONS = new ArrayList<>();
  private static final Set<List<String>> PENDING_KEYS = new HashSet<>();

  private static final class FileOperation {

    final String status;
    final String name;
    final List<String> targets;
    /**
     * For a directory deletion, the number of descendants that were deleted immediately before the directory.
     */
    int descendantCount;

    FileOperation(String status, String name, List<String> targets) {
      this.status = status;
      this.name = name;
      this.targets = new ArrayList<>(targets);
      this.targets.replaceAll(path -> RANDOM_NUMBER_PATTERN.matcher(path).replaceAll("*"));
      // The extension and the CLI format Windows paths with forward slashes.
      if (Sandbox.IS_WINDOWS && !name.equals("exec")) this.targets.replaceAll(path ->
        path.replace('\\', '/')
      );
    }

    List<String> getKey() {
      List<String> key = new ArrayList<>(Arrays.asList(status, name));
      key.addAll(targets);
      return key;
    }
  }

  private OperationLog() {}

  public static void recordRedirectedOperation(String name, String... paths) {
    if (!isLibraryInternalOperation(name, paths[0])) addOperation(
      new FileOperation(REDIRECTED, name, Arrays.asList(paths))
    );
  }

  static void recordDeniedOperation(String name, String target) {
    addOperation(new FileOperation("denied", name, Collections.singletonList(target)));
  }

  /** Adds an operation that {@link #takeOperations} returned earlier, or in another JVM. */
  @SuppressWarnings("unchecked")
  public static void addReportedOperation(Map<String, Object> fields) {
    FileOperation operation = new FileOperation(
      (String) fields.get("outcome"),
      (String) fields.get("name"),
      (List<String>) fields.get("targets")
    );
    operation.descendantCount = (Integer) fields.getOrDefault("descendantCount", 0);
    addOperation(operation);
  }

  private static synchronized void addOperation(FileOperation operation) {
    if (isDeletion(operation)) mergeDeletedDescendants(operation);
    if (operation.name.equals("mkdir")) removeParentCreation(operation);
    if (
      PENDING_OPERATIONS.size() < MAX_PENDING_COUNT && PENDING_KEYS.add(operation.getKey())
    ) PENDING_OPERATIONS.add(operation);
  }

  private static boolean isDeletion(FileOperation operation) {
    return operation.name.equals("delete") && operation.status.equals(REDIRECTED);
  }

  /**
   * A recursive delete removes each file and then its directory. This method merges those deletions into one
   * operation.
   */
  private static void mergeDeletedDescendants(FileOperation deletion) {
    String prefix = deletion.targets.get(0) + "/";
    while (!PENDING_OPERATIONS.isEmpty()) {
      FileOperation lastOperation = PENDING_OPERATIONS.get(PENDING_OPERATIONS.size() - 1);
      if (!isDeletion(lastOperation) || !lastOperation.targets.get(0).startsWith(prefix)) return;
      removeLastOperation();
      deletion.descendantCount += 1 + lastOperation.descendantCount;
    }
  }

  /** Logs the creation of a directory and its missing ancestors as one operation, on the deepest path. */
  private static void removeParentCreation(FileOperation creation) {
    FileOperation lastOperation = PENDING_OPERATIONS.isEmpty()
      ? null
      : PENDING_OPERATIONS.get(PENDING_OPERATIONS.size() - 1);
    if (
      lastOperation != null &&
      lastOperation.name.equals("mkdir") &&
      creation.targets.get(0).startsWith(lastOperation.targets.get(0) + "/")
    ) removeLastOperation();
  }

  private static void removeLastOperation() {
    PENDING_KEYS.remove(PENDING_OPERATIONS.remove(PENDING_OPERATIONS.size() - 1).getKey());
  }

  /**
   * Returns whether a library performs this operation as part of another logged operation, or to load itself:
   * Hadoop's checksum files and initial permissions, and a codec's native library in the temporary directory.
   */
  private static boolean isLibraryInternalOperation(String name, String path) {
    if (path.endsWith(".crc") && hasCaller("org.apache.hadoop.fs.Checksum", "")) return true;
    if (name.equals("setPermission") && hasCaller("org.apache.hadoop.fs.", "create", "mkdir")) return true;
    if (!path.contains("snappy") && !path.contains("lz4") && !path.contains("zstd")) return false;
    return (
      hasCaller("org.xerial.snappy.", "") ||
      hasCaller("net.jpountz.", "") ||
      hasCaller("com.github.luben.", "")
    );
  }

  private static boolean hasCaller(String classPrefix, String... methodPrefixes) {
    for (StackTraceElement frame : new Throwable().getStackTrace())
      for (String methodPrefix : methodPrefixes)
        if (
          frame.getClassName().startsWith(classPrefix) && frame.getMethodName().startsWith(methodPrefix)
        ) return true;
    return false;
  }

  /** Returns and clears the pending operations, in the format of common/data/file-operations.ts. */
  public static synchronized List<Map<String, Object>> takeOperations() {
    if (PENDING_OPERATIONS.isEmpty()) return Collections.emptyList();
    List<Map<String, Object>> operations = new ArrayList<>();
    for (FileOperation operation : PENDING_OPERATIONS) {
      Map<String, Object> fields = new LinkedHashMap<>();
      fields.put("outcome", operation.status);
      fields.put("name", operation.name);
      fields.put("targets", operation.targets);
      if (operation.descendantCount > 0) fields.put("descendantCount", operation.descendantCount);
      operations.add(fields);
    }
    PENDING_OPERATIONS.clear();
    PENDING_KEYS.clear();
    return operations;
  }
}
