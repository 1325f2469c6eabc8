package inputformat.instrument;

import java.nio.file.FileSystems;
import java.nio.file.Paths;
import java.nio.file.spi.FileSystemProvider;
import java.util.HashMap;
import java.util.Map;

/** The methods to hook in one class. */
final class HookPoint {

  private static final String HADOOP_PACKAGE = "org/apache/hadoop/";
  private static final String HADOOP_PATH_DESCRIPTOR = "Lorg/apache/hadoop/fs/Path;";

  private static final String FILE_METHODS =
    "(exists|isDirectory|isFile|isHidden|can(Read|Write|Execute)|length|lastModified|get\\w+Space" +
    "|getCanonicalPath|list|normalizedList|createNewFile|delete|mkdir|setReadOnly)\\(\\)" +
    "|(renameTo|setLastModified)\\(|set(Readable|Writable|Executable)\\(ZZ" +
    "|createTempFile\\(.*File;\\)";
  private static final String PROVIDER_METHODS =
    "(new(Byte|File|AsynchronousFile)Channel|newDirectoryStream|create(Directory|Link|SymbolicLink)" +
    "|delete|deleteIfExists|copy|move|setAttribute|readAttributes(IfExists)?|readSymbolicLink|checkAccess" +
    "|getFileStore|exists|is(SameFile|Hidden|Directory|RegularFile|Readable|Writable|Executable))" +
    "\\(Ljava/nio/file/Path;|getFileAttributeView\\(Ljava/nio/file/Path;Ljava/lang/Class;";
  private static final String FILE_UTIL_METHODS =
    "(setPermission|setOwner|symLink|readLink|unTarUsingTar|(can|set)(Read|Writ|Execut)\\w*)\\(|chmod\\(.*Z\\)";

  private static final String REMOTE_PATH_METHODS =
    "create|createNonRecursive|createInternal|primitiveCreate|innerCreateFile|createNewFile|createSymlink" +
    "|mkdirs?|primitiveMkdir|(copy|move)(From|To)LocalFile|append|concat|truncate|delete|rename|renameInternal" +
    "|set(Permission|Owner|Times|Replication|Acl|XAttr|Quota|QuotaByStorageType)" +
    "|(modify|remove)AclEntries|remove(Acl|DefaultAcl|XAttr)|(create|rename|delete|allow|disallow)Snapshot" +
    "|(set|unset|satisfy)(Storage|ErasureCoding)Policy|recoverLease|(create|reencrypt)EncryptionZone" +
    "|provision\\w+Trash|createMultipartUploader|createBulkDelete" +
    "|getFile(Link)?Status|exists|isDirectory|isFile|access|open|openFileWithOptions|getContentSummary" +
    "|list(Status|StatusIterator|LocatedStatus|Files|XAttrs)|getFile(BlockLocations|Checksum)|getXAttrs?";
  private static final String REMOTE_CLUSTER_METHODS =
    "(add|modify|remove)Cache(Directive|Pool)|(add|remove|enable|disable)ErasureCodingPolic\\w+";

  /**
   * The hook point for subclasses of FileSystem and AbstractFileSystem. A hooked method's first parameter,
   * after any boolean flags, is a path.
   */
  static final HookPoint REMOTE_FILE_SYSTEM = new HookPoint(
    HookGroup.HADOOP_REMOTE,
    "(" +
      REMOTE_PATH_METHODS +
      ")\\(Z*\\[?" +
      HADOOP_PATH_DESCRIPTOR +
      "|(" +
      REMOTE_CLUSTER_METHODS +
      ")\\(" +
      "|getFileBlockLocations\\(Lorg/apache/hadoop/fs/FileStatus;"
  );
  /** The hook point for subclasses of FSDataOutputStreamBuilder. */
  static final HookPoint OUTPUT_STREAM_BUILDER = new HookPoint(HookGroup.HADOOP_REMOTE, "build\\(\\)");

  final HookGroup group;
  /** A regular expression for the start of a method's name followed by its descriptor. */
  final String methodPattern;
  /**
   * The names of methods that must be hooked, such as private JDK methods. If one is missing, writes could
   * bypass the sandbox, so the class is rejected.
   */
  final String[] requiredMethods;

  private HookPoint(HookGroup group, String methodPattern, String... requiredMethods) {
    this.group = group;
    this.methodPattern = methodPattern;
    this.requiredMethods = requiredMethods;
  }

  /** Returns the hook points of the classes that are known by name, keyed by internal class name. */
  static Map<String, HookPoint> getHookPointsByClassName() {
    Map<String, HookPoint> points = new HashMap<>();
    points.put("java/io/File", new HookPoint(HookGroup.FILE, FILE_METHODS));
    HookPoint openPoint = new HookPoint(HookGroup.FILE_NAME, "open\\(Ljava/lang/String;", "open");
    points.put("java/io/FileInputStream", openPoint);
    points.put("java/io/FileOutputStream", openPoint);
    points.put("java/io/RandomAccessFile", openPoint);
    points.put("java/lang/Runtime", new HookPoint(HookGroup.FILE_NAME, "load0\\("));
    // Since Java 9, ZipFile reads through RandomAccessFile.
    if (System.getProperty("java.specification.version").equals("1.8")) points.put(
      "java/util/zip/ZipFile",
      new HookPoint(HookGroup.FILE_NAME, "<init>\\(Ljava/io/File;ILjava/nio/charset/Charset;")
    );
    points.put("java/lang/ProcessImpl", new HookPoint(HookGroup.PROCESS, "start\\(\\[", "start"));

    HookPoint providerPoint = new HookPoint(HookGroup.NIO, PROVIDER_METHODS);
    Class<?> type = FileSystems.getDefault().provider().getClass();
    for (; type != FileSystemProvider.class; type = type.getSuperclass()) points.put(
      getInternalName(type),
      providerPoint
    );
    points.put(
      getInternalName(Paths.get("").getClass()),
      new HookPoint(HookGroup.NIO, "to(RealPath|Uri)\\(")
    );

    points.put(HADOOP_PACKAGE + "fs/FileUtil", new HookPoint(HookGroup.HADOOP_LOCAL, FILE_UTIL_METHODS));
    points.put(
      HADOOP_PACKAGE + "fs/RawLocalFileSystem",
      new HookPoint(HookGroup.HADOOP_LOCAL, "setPermission\\(")
    );
    points.put(
      HADOOP_PACKAGE + "util/NativeCodeLoader",
      new HookPoint(HookGroup.HADOOP_LOCAL, "isNativeCodeLoaded\\(")
    );
    points.put(
      HADOOP_PACKAGE + "mapreduce/Job",
      new HookPoint(HookGroup.SUBMISSION, "submit\\(\\)", "submit")
    );
    points.put(HADOOP_PACKAGE + "mapreduce/Cluster", new HookPoint(HookGroup.SUBMISSION, "initialize\\("));
    points.put(
      HADOOP_PACKAGE + "conf/Configuration",
      new HookPoint(HookGroup.CONFIGURATION, "loadResource\\(|set\\((Ljava/lang/String;){3}")
    );
    points.put(
      HADOOP_PACKAGE + "fs/s3a/S3AUtils",
      new HookPoint(HookGroup.S3A_CLIENT, "propagateBucketOptions\\(")
    );
    return points;
  }

  static String getInternalName(Class<?> type) {
    return type.getName().replace('.', '/');
  }
}
