package inputformat.instrument;

/** A set of hooked methods that share one handler. {@link HookPoint} lists the methods of each group. */
public enum HookGroup {
  /** The methods of java.io.File. */
  FILE,
  /** JDK methods that pass a file name to native code. The handler replaces the name. */
  FILE_NAME,
  /** The default FileSystemProvider and its Path class. */
  NIO,
  /** The start of a child process. The handler replaces the command. */
  PROCESS,
  /** Hadoop's helpers that change local files through a shell command or native code. */
  HADOOP_LOCAL,
  /** Hadoop file systems that do not store their files on the local disk. */
  HADOOP_REMOTE,
  /** Job submission. */
  SUBMISSION,
  /** Hadoop's Configuration. */
  CONFIGURATION,
  /** The creation of an S3A client. The handler replaces its Configuration. */
  S3A_CLIENT;

  /** Whether the handler's result replaces an argument, as opposed to the method's return value. */
  boolean replacesArgument() {
    return this == FILE_NAME || this == PROCESS || this == S3A_CLIENT;
  }
}
