package inputformat.bridge.writes;

import inputformat.instrument.HookDispatcher;
import inputformat.instrument.InterceptedCall;
import inputformat.sandbox.DeniedException;
import inputformat.sandbox.OperationLog;
import inputformat.sandbox.Sandbox;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.EnumSet;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.AbstractFileSystem;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Handles calls on HDFS, S3A and every other non-local file system by calling the same method on an
 * OverlayFileSystem. A write method that OverlayFileSystem does not implement is denied.
 */
final class RemoteFileHandler implements HookDispatcher.HookHandler {

  private static final Pattern READ_METHOD = Pattern.compile("(get|list|open|is).*|exists|access");
  /**
   * Matches the methods that change nothing that a job reads. A call is logged and succeeds without effect.
   */
  private static final Pattern IGNORED_METHOD = Pattern.compile(
    ".*(Acl|AclEntries|Quota|QuotaByStorageType|Snapshot|StoragePolicy)|(un)?setErasureCodingPolicy|recoverLease"
  );

  @Override
  public Object handleCall(InterceptedCall call) throws Throwable {
    boolean isRead = READ_METHOD.matcher(call.methodName).matches();
    if (isRead && Sandbox.getLayer().isEmpty()) return HookDispatcher.PROCEED;
    if (RealFileSystem.isInUse() || Sandbox.isCalledByHost()) return HookDispatcher.PROCEED;
    if (call.methodName.equals("build")) return buildOutputStream(call.target);
    Path path = findPath(call.arguments);
    // The target is neither a FileSystem nor an AbstractFileSystem if the user's code has loaded a separate
    // copy of Hadoop.
    if (path == null || !(call.target instanceof FileSystem || call.target instanceof AbstractFileSystem)) {
      if (isRead) return HookDispatcher.PROCEED;
      throw DeniedException.denyOperation(call.methodName, String.valueOf(call.arguments[0]));
    }
    OverlayFileSystem overlay = new OverlayFileSystem(new RealFileSystem(call.target));
    if (
      isRead && !RemoteFileOverlay.findEntry(overlay.makeQualified(path)).isChanged()
    ) return HookDispatcher.PROCEED;
    MethodType type = MethodType.fromMethodDescriptorString(
      call.descriptor,
      call.target.getClass().getClassLoader()
    );
    if (IGNORED_METHOD.matcher(call.methodName).matches()) {
      OperationLog.recordRedirectedOperation(call.methodName, overlay.makeQualified(path).toString());
      return type.returnType() == Path.class ? new Path(path, ".snapshot/" + call.arguments[1]) : true;
    }
    Object receiver = call.target instanceof FileSystem ? overlay : overlay.toAbstractFileSystem();
    Method method = ReflectiveCalls.findMethod(receiver.getClass(), call.methodName, type.parameterArray());
    if (
      method != null &&
      type.returnType().isAssignableFrom(method.getReturnType()) &&
      !isUnsupportedMethod(call.methodName)
    ) return ReflectiveCalls.invokeMethod(method, receiver, call.arguments);
    if (isRead) return HookDispatcher.PROCEED;
    throw DeniedException.denyOperation(call.methodName, overlay.makeQualified(path).toString());
  }

  private static boolean isUnsupportedMethod(String methodName) {
    return methodName.equals("createSymlink") || methodName.equals("createMultipartUploader");
  }

  /** Returns the first path among `arguments`, or null. */
  private static Path findPath(Object[] arguments) {
    for (Object argument : arguments) {
      if (argument instanceof Path) return (Path) argument;
      if (argument instanceof Path[] && ((Path[]) argument).length > 0) return ((Path[]) argument)[0];
      if (argument instanceof FileStatus) return ((FileStatus) argument).getPath();
    }
    return null;
  }

  /** HDFS and S3A build their streams through private methods. Hadoop before 2.9 has no builder class. */
  @SuppressWarnings("unchecked")
  private static Object buildOutputStream(Object builder) throws Throwable {
    // The builders of FileSystem and FileContext call methods that are already hooked.
    if (
      builder.getClass().getName().matches("org\\.apache\\.hadoop\\.fs\\.File(System|Context)\\$.*")
    ) return HookDispatcher.PROCEED;
    Object fileSystem = ReflectiveCalls.callGetter(builder, "getFS");
    if (
      fileSystem instanceof FilterFileSystem || fileSystem instanceof RawLocalFileSystem
    ) return HookDispatcher.PROCEED;
    OverlayFileSystem overlay = new OverlayFileSystem(new RealFileSystem(fileSystem));
    Path path = (Path) ReflectiveCalls.callGetter(builder, "getPath");
    EnumSet<CreateFlag> flags = (EnumSet<CreateFlag>) ReflectiveCalls.callGetter(builder, "getFlags");
    if (flags.contains(CreateFlag.APPEND)) return overlay.append(path);
    if (!flags.contains(CreateFlag.CREATE) && !flags.contains(CreateFlag.OVERWRITE)) throw new IOException(
      "Must specify either create, overwrite or append"
    );
    FsPermission permission = (FsPermission) ReflectiveCalls.callGetter(builder, "getPermission");
    // Object stores create missing parent directories regardless of the builder's recursive flag.
    boolean createsParents =
      (Boolean) ReflectiveCalls.callGetter(builder, "isRecursive") ||
      !overlay.getUri().getScheme().endsWith("hdfs");
    return overlay.createFile(path, permission, flags.contains(CreateFlag.OVERWRITE), createsParents);
  }
}
