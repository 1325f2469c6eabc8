package inputformat.bridge.writes;

import inputformat.sandbox.LayerEntry;
import inputformat.sandbox.LayerNode;
import inputformat.sandbox.OperationLog;
import inputformat.sandbox.Sandbox;
import inputformat.sandbox.SandboxLayer;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.fs.AbstractFileSystem;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.ParentNotDirectoryException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathIsNotEmptyDirectoryException;
import org.apache.hadoop.fs.XAttrSetFlag;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.Progressable;

/**
 * The copy-on-write view of a remote file system, with the semantics of HDFS. FileSystem implements its other
 * methods, such as listFiles and copyFromLocalFile, with the methods of this class. A method without
 * `@Override` is missing from FileSystem in some Hadoop version, or exists only in HDFS.
 */
final class OverlayFileSystem extends FileSystem {

  /**
   * Held during every write. Using the layer's lock would block local file operations during a network call.
   */
  private static final Object WRITE_LOCK = new Object();

  private final RealFileSystem realFileSystem;
  private final RemoteFileOverlay files;
  private final SandboxLayer layer = Sandbox.getLayer();

  OverlayFileSystem(RealFileSystem realFileSystem) {
    this.realFileSystem = realFileSystem;
    files = new RemoteFileOverlay(realFileSystem);
    setConf(realFileSystem.getConf());
  }

  /** Returns this view as an AbstractFileSystem, which FileContext uses. */
  AbstractFileSystem toAbstractFileSystem() throws IOException, URISyntaxException {
    return new DelegateToFileSystem(getUri(), this, getConf(), getUri().getScheme(), false) {
      @Override
      public void checkPath(Path path) {}
    };
  }

  private LayerEntry findEntry(Path path) {
    return RemoteFileOverlay.findEntry(makeQualified(path));
  }

  // ---- Identity

  @Override
  public URI getUri() {
    return realFileSystem.getUri();
  }

  @Override
  public Path makeQualified(Path path) {
    return realFileSystem.makeQualified(path);
  }

  @Override
  protected void checkPath(Path path) {}

  @Override
  public Path getWorkingDirectory() {
    return makeQualified(new Path("."));
  }

  @Override
  public void setWorkingDirectory(Path path) {
    throw new UnsupportedOperationException(
      "OverlayFileSystem does not support setWorkingDirectory. Set the working directory on the underlying file system."
    );
  }

  // ---- Reads

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return files.getStatus(findEntry(path));
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    LayerEntry entry = findEntry(path);
    FileStatus status = files.getStatus(entry);
    return status.isDirectory()
      ? files.listDirectory(entry).toArray(new FileStatus[0])
      : new FileStatus[] { status };
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    return files.openFile(findEntry(path));
  }

  @Override
  public BlockLocation[] getFileBlockLocations(FileStatus status, long start, long length)
    throws IOException {
    LayerEntry entry = findEntry(status.getPath());
    if (entry.location == null || RemoteFileOverlay.isBlob(entry)) return super.getFileBlockLocations(
      status,
      start,
      length
    );
    FileStatus storedStatus = new FileStatus(
      status.getLen(),
      false,
      status.getReplication(),
      status.getBlockSize(),
      status.getModificationTime(),
      new Path(entry.location)
    );
    return realFileSystem.getFileBlockLocations(storedStatus, start, length);
  }

  @Override
  public Map<String, byte[]> getXAttrs(Path path) throws IOException {
    return files.getXAttrs(findEntry(path));
  }

  @Override
  public Map<String, byte[]> getXAttrs(Path path, List<String> names) throws IOException {
    Map<String, byte[]> values = getXAttrs(path);
    if (!values.keySet().containsAll(names)) throw new IOException(
      "At least one of the attributes provided was not found."
    );
    values.keySet().retainAll(names);
    return values;
  }

  @Override
  public byte[] getXAttr(Path path, String name) throws IOException {
    return getXAttrs(path, Collections.singletonList(name)).get(name);
  }

  @Override
  public List<String> listXAttrs(Path path) throws IOException {
    return new ArrayList<>(getXAttrs(path).keySet());
  }

  // ---- Content

  /**
   * Returns the status of `entry`, null if the file does not exist, or `fallbackStatus` if the request fails.
   * A driver that only prepares its output can then be previewed without access to the output cluster.
   */
  private FileStatus findStatusOrDefault(LayerEntry entry, FileStatus fallbackStatus) {
    try {
      return files.findStatus(entry);
    } catch (IOException ignored) {
      return fallbackStatus;
    }
  }

  /**
   * Throws unless `entry` is a directory. If `createsMissing` is true, creates the directory and its missing
   * ancestors.
   */
  private void requireDirectory(LayerEntry entry, boolean createsMissing, FsPermission permission)
    throws IOException {
    if (entry.parent == null) return;
    FileStatus status = findStatusOrDefault(entry, new FileStatus(0, true, 0, 0, 0, null));
    if (status != null && status.isDirectory()) return;
    if (status != null) throw new ParentNotDirectoryException(entry.path + " (is not a directory)");
    if (!createsMissing) throw new FileNotFoundException("Parent directory doesn't exist: " + entry.path);
    requireDirectory(entry.parent, true, null);
    files.createBlob(entry, true, permission);
  }

  FSDataOutputStream createFile(
    Path path,
    FsPermission permission,
    boolean overwrites,
    boolean createsParents
  ) throws IOException {
    synchronized (WRITE_LOCK) {
      LayerEntry entry = findEntry(path);
      FileStatus existingStatus = findStatusOrDefault(entry, null);
      if (
        entry.parent == null || (existingStatus != null && (existingStatus.isDirectory() || !overwrites))
      ) throw new FileAlreadyExistsException(entry.path + " already exists");
      requireDirectory(entry.parent, createsParents, null);
      File blob = files.createBlob(entry, false, permission);
      OperationLog.recordRedirectedOperation(existingStatus == null ? "create" : "overwrite", entry.path);
      return openForAppend(blob);
    }
  }

  private static FSDataOutputStream openForAppend(File blob) throws IOException {
    return Sandbox.runUnsandboxed(() ->
      new FSDataOutputStream(new BufferedOutputStream(new FileOutputStream(blob, true)), null, blob.length())
    );
  }

  @Override
  public FSDataOutputStream create(
    Path path,
    FsPermission permission,
    boolean overwrites,
    int bufferSize,
    short replication,
    long blockSize,
    Progressable progress
  ) throws IOException {
    return createFile(path, permission, overwrites, true);
  }

  @Override
  public FSDataOutputStream createNonRecursive(
    Path path,
    FsPermission permission,
    EnumSet<CreateFlag> flags,
    int bufferSize,
    short replication,
    long blockSize,
    Progressable progress
  ) throws IOException {
    return createFile(path, permission, flags.contains(CreateFlag.OVERWRITE), false);
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress) throws IOException {
    if (getUri().getScheme().startsWith("s3")) throw new UnsupportedOperationException(
      "Append is not supported by S3AFileSystem"
    );
    synchronized (WRITE_LOCK) {
      LayerEntry entry = findEntry(path);
      File blob = files.copyUp(entry);
      OperationLog.recordRedirectedOperation("append", entry.path);
      return openForAppend(blob);
    }
  }

  public FSDataOutputStream append(
    Path path,
    EnumSet<CreateFlag> flags,
    int bufferSize,
    Progressable progress
  ) throws IOException {
    return append(path, bufferSize, progress);
  }

  public boolean truncate(Path path, long length) throws IOException {
    synchronized (WRITE_LOCK) {
      LayerEntry entry = findEntry(path);
      if (length < 0 || length > files.getStatus(entry).getLen()) throw new IllegalArgumentException(
        "Cannot truncate " + entry.path + " to " + length + " bytes"
      );
      File blob = files.copyUp(entry);
      try (RandomAccessFile file = Sandbox.runUnsandboxed(() -> new RandomAccessFile(blob, "rw"))) {
        file.setLength(length);
      }
      OperationLog.recordRedirectedOperation("truncate", entry.path);
      return true;
    }
  }

  @Override
  public void concat(Path target, Path[] sources) throws IOException {
    synchronized (WRITE_LOCK) {
      List<String> paths = new ArrayList<>();
      paths.add(findEntry(target).path);
      for (Path source : sources) paths.add(getFileStatus(source).getPath().toString());
      try (OutputStream output = openForAppend(files.copyUp(findEntry(target)))) {
        for (Path source : sources) {
          try (FSDataInputStream input = open(source)) {
            IOUtils.copyBytes(input, output, 1 << 16, false);
          }
          layer.markDeleted(findEntry(source));
        }
      }
      OperationLog.recordRedirectedOperation("concat", paths.toArray(new String[0]));
    }
  }

  // ---- Namespace operations

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    return createDirectory(path, permission, true);
  }

  public boolean mkdir(Path path, FsPermission permission) throws IOException {
    return createDirectory(path, permission, false);
  }

  private boolean createDirectory(Path path, FsPermission permission, boolean createsParents)
    throws IOException {
    synchronized (WRITE_LOCK) {
      LayerEntry entry = findEntry(path);
      FileStatus existingStatus = findStatusOrDefault(entry, null);
      if (entry.parent == null || (existingStatus != null && existingStatus.isDirectory())) return true;
      if (existingStatus != null) throw new FileAlreadyExistsException(
        "Path is not a directory: " + entry.path
      );
      requireDirectory(entry.parent, createsParents, null);
      files.createBlob(entry, true, permission);
      OperationLog.recordRedirectedOperation("mkdir", entry.path);
      return true;
    }
  }

  @Override
  public boolean delete(Path path, boolean isRecursive) throws IOException {
    synchronized (WRITE_LOCK) {
      LayerEntry entry = findEntry(path);
      FileStatus status = findStatusOrDefault(entry, new FileStatus());
      if (status == null) {
        rejectFileAncestor(entry);
        return false;
      }
      if (
        !isRecursive && status.isDirectory() && !files.listDirectory(entry).isEmpty()
      ) throw new PathIsNotEmptyDirectoryException(entry.path);
      if (entry.parent == null) return false;
      layer.markDeleted(entry);
      layer.releaseBlob(entry);
      OperationLog.recordRedirectedOperation("delete", entry.path);
      return true;
    }
  }

  @Override
  public boolean rename(Path sourcePath, Path targetPath) throws IOException {
    synchronized (WRITE_LOCK) {
      LayerEntry source = findEntry(sourcePath);
      LayerEntry target = findEntry(targetPath);
      if (source.parent == null || files.findStatus(source) == null) {
        rejectFileAncestor(source);
        return false;
      }
      rejectFileAncestor(target);
      if (isDirectory(target)) target = layer.getChild(target, source.name);
      if (target.path.equals(source.path)) return true;
      if (
        target.isWithin(source) || !isDirectory(target.parent) || files.findStatus(target) != null
      ) return false;
      LayerNode movedNode = source.toNode();
      layer.markDeleted(source);
      layer.putNode(target, movedNode);
      OperationLog.recordRedirectedOperation("rename", source.path, target.path);
      return true;
    }
  }

  private void rejectFileAncestor(LayerEntry entry) throws IOException {
    for (LayerEntry ancestor = entry.parent; ancestor != null; ancestor = ancestor.parent) {
      FileStatus status = findStatusOrDefault(ancestor, null);
      if (status == null) continue;
      if (status.isDirectory()) return;
      throw new ParentNotDirectoryException(ancestor.path + " (is not a directory)");
    }
  }

  private boolean isDirectory(LayerEntry entry) throws IOException {
    FileStatus status = files.findStatus(entry);
    return status != null && status.isDirectory();
  }

  // ---- Attributes

  private void changeAttributes(Path path, String operation, Consumer<Map<String, Object>> updateAttributes)
    throws IOException {
    synchronized (WRITE_LOCK) {
      LayerEntry entry = findEntry(path);
      if (findStatusOrDefault(entry, new FileStatus()) == null) throw RemoteFileOverlay.createNotFoundError(
        entry
      );
      LayerNode node = entry.toNode();
      updateAttributes.accept(node.attributes);
      layer.putNode(entry, node);
      OperationLog.recordRedirectedOperation(operation, entry.path);
    }
  }

  @Override
  public void setPermission(Path path, FsPermission permission) throws IOException {
    changeAttributes(path, "setPermission", attributes ->
      attributes.put(RemoteFileOverlay.PERMISSION, permission.toShort())
    );
  }

  @Override
  public void setOwner(Path path, String user, String group) throws IOException {
    changeAttributes(path, "setOwner", attributes -> {
      if (user != null) attributes.put(RemoteFileOverlay.OWNER, user);
      if (group != null) attributes.put(RemoteFileOverlay.GROUP, group);
    });
  }

  @Override
  public void setTimes(Path path, long modificationTime, long accessTime) throws IOException {
    changeAttributes(path, "setTimes", attributes -> {
      if (modificationTime != -1) attributes.put(RemoteFileOverlay.MODIFICATION_TIME, modificationTime);
      if (accessTime != -1) attributes.put(RemoteFileOverlay.ACCESS_TIME, accessTime);
    });
  }

  @Override
  public boolean setReplication(Path path, short replication) throws IOException {
    FileStatus status = findStatusOrDefault(findEntry(path), new FileStatus());
    if (status == null || status.isDirectory()) return false;
    changeAttributes(path, "setReplication", attributes ->
      attributes.put(RemoteFileOverlay.REPLICATION, replication)
    );
    return true;
  }

  @Override
  public void setXAttr(Path path, String name, byte[] value, EnumSet<XAttrSetFlag> flags) throws IOException {
    Map<String, byte[]> values = getXAttrs(path);
    XAttrSetFlag.validate(name, values.containsKey(name), flags);
    values.put(name, value);
    changeAttributes(path, "setXAttr", attributes -> attributes.put(RemoteFileOverlay.XATTRS, values));
  }

  @Override
  public void removeXAttr(Path path, String name) throws IOException {
    Map<String, byte[]> values = getXAttrs(path);
    if (!values.keySet().remove(name)) throw new IOException(
      "No matching attributes found for remove operation"
    );
    changeAttributes(path, "removeXAttr", attributes -> attributes.put(RemoteFileOverlay.XATTRS, values));
  }
}
