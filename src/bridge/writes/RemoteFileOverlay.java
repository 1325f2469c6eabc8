package inputformat.bridge.writes;

import inputformat.sandbox.LayerEntry;
import inputformat.sandbox.LayerNode;
import inputformat.sandbox.Sandbox;
import inputformat.sandbox.SandboxLayer;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.UserGroupInformation;

/** The files of one remote file system in the current layer, in which blobs overlay the real files. */
public final class RemoteFileOverlay {

  /** Keys of LayerNode.attributes, which override the fields of a FileStatus. */
  static final String PERMISSION = "permission";
  static final String OWNER = "owner";
  static final String GROUP = "group";
  static final String REPLICATION = "replication";
  static final String MODIFICATION_TIME = "modificationTime";
  static final String ACCESS_TIME = "accessTime";
  static final String XATTRS = "xattrs";

  private final RealFileSystem realFileSystem;

  RemoteFileOverlay(RealFileSystem realFileSystem) {
    this.realFileSystem = realFileSystem;
  }

  public static LayerEntry findEntry(Path qualifiedPath) {
    URI uri = qualifiedPath.toUri();
    SandboxLayer layer = Sandbox.getLayer();
    LayerEntry entry = layer.getRoot(
      uri.getScheme() + "://" + (uri.getAuthority() == null ? "" : uri.getAuthority()) + "/"
    );
    for (String name : uri.getPath().split("/")) if (!name.isEmpty()) entry = layer.getChild(entry, name);
    return entry;
  }

  static boolean isBlob(LayerEntry entry) {
    return !entry.location.contains("://");
  }

  static FileNotFoundException createNotFoundError(LayerEntry entry) {
    return new FileNotFoundException("File does not exist: " + entry.path);
  }

  FileStatus getStatus(LayerEntry entry) throws IOException {
    if (entry.location == null) throw createNotFoundError(entry);
    if (!isBlob(entry)) return applyAttributeOverrides(
      entry,
      realFileSystem.getFileStatus(new Path(entry.location))
    );
    Path path = new Path(entry.path);
    File blob = new File(entry.location);
    String user = UserGroupInformation.getCurrentUser().getShortUserName();
    FileStatus status = Sandbox.runUnsandboxed(() -> {
      boolean isDirectory = blob.isDirectory();
      return new FileStatus(
        isDirectory ? 0 : blob.length(),
        isDirectory,
        isDirectory ? 0 : realFileSystem.getDefaultReplication(path),
        isDirectory ? 0 : realFileSystem.getDefaultBlockSize(path),
        blob.lastModified(),
        blob.lastModified(),
        new FsPermission((short) (isDirectory ? 0755 : 0644)),
        user,
        user,
        path
      );
    });
    return applyAttributeOverrides(entry, status);
  }

  /**
   * Returns a copy of `storedStatus` with the path of `entry` and the attributes that the user's code has
   * set.
   */
  private static FileStatus applyAttributeOverrides(LayerEntry entry, FileStatus storedStatus) {
    if (!entry.isRedirected) return storedStatus;
    Map<String, Object> changedAttributes =
      entry.node == null ? Collections.emptyMap() : entry.node.attributes;
    return new FileStatus(
      storedStatus.getLen(),
      storedStatus.isDirectory(),
      (Short) changedAttributes.getOrDefault(REPLICATION, storedStatus.getReplication()),
      storedStatus.getBlockSize(),
      (Long) changedAttributes.getOrDefault(MODIFICATION_TIME, storedStatus.getModificationTime()),
      (Long) changedAttributes.getOrDefault(ACCESS_TIME, storedStatus.getAccessTime()),
      changedAttributes.containsKey(PERMISSION)
        ? new FsPermission((Short) changedAttributes.get(PERMISSION))
        : storedStatus.getPermission(),
      (String) changedAttributes.getOrDefault(OWNER, storedStatus.getOwner()),
      (String) changedAttributes.getOrDefault(GROUP, storedStatus.getGroup()),
      new Path(entry.path)
    );
  }

  /** Returns null if the file does not exist. */
  FileStatus findStatus(LayerEntry entry) throws IOException {
    try {
      return getStatus(entry);
    } catch (FileNotFoundException ignored) {
      return null;
    }
  }

  List<FileStatus> listDirectory(LayerEntry directory) throws IOException {
    Map<String, FileStatus> lowerStatuses = new HashMap<>();
    if (directory.lowerDirectory != null) for (FileStatus status : realFileSystem.listStatus(
      new Path(directory.lowerDirectory)
    ))
      lowerStatuses.put(status.getPath().getName(), status);
    SandboxLayer layer = Sandbox.getLayer();
    List<FileStatus> statuses = new ArrayList<>();
    for (String name : layer.mergeNames(directory, lowerStatuses.keySet())) {
      LayerEntry child = layer.getChild(directory, name);
      statuses.add(
        child.node == null ? applyAttributeOverrides(child, lowerStatuses.get(name)) : getStatus(child)
      );
    }
    return statuses;
  }

  FSDataInputStream openFile(LayerEntry entry) throws IOException {
    if (entry.location == null) throw createNotFoundError(entry);
    if (!isBlob(entry)) return realFileSystem.open(new Path(entry.location));
    if (getStatus(entry).isDirectory()) throw new FileNotFoundException("Path is not a file: " + entry.path);
    RawLocalFileSystem localFileSystem = new RawLocalFileSystem();
    localFileSystem.initialize(URI.create("file:///"), realFileSystem.getConf());
    return Sandbox.runUnsandboxed(() -> localFileSystem.open(new Path(new File(entry.location).toURI())));
  }

  /** Creates an empty file or directory at `entry`, and returns its blob. */
  File createBlob(LayerEntry entry, boolean isDirectory, FsPermission permission) throws IOException {
    SandboxLayer layer = Sandbox.getLayer();
    java.nio.file.Path blob = layer.allocateBlob(entry, 0);
    Sandbox.runUnsandboxed(() -> isDirectory ? Files.createDirectory(blob) : Files.createFile(blob));
    LayerNode node = new LayerNode(blob.toString(), null);
    if (permission != null) node.attributes.put(
      PERMISSION,
      permission.applyUMask(FsPermission.getUMask(realFileSystem.getConf())).toShort()
    );
    layer.putNode(entry, node);
    layer.releaseBlob(entry);
    return blob.toFile();
  }

  /** Returns a writable blob with the bytes of the existing file at `entry`. */
  File copyUp(LayerEntry entry) throws IOException {
    SandboxLayer layer = Sandbox.getLayer();
    FileStatus status = getStatus(entry);
    if (status.isDirectory()) throw new FileNotFoundException("Path is not a file: " + entry.path);
    if (layer.isExclusiveBlob(entry)) return new File(entry.location);
    java.nio.file.Path blob = layer.allocateBlob(entry, status.getLen());
    try (FSDataInputStream stream = openFile(entry)) {
      Sandbox.runUnsandboxed(() -> Files.copy(stream, blob));
    }
    LayerNode node = new LayerNode(blob.toString(), null);
    if (entry.node != null) node.attributes.putAll(entry.node.attributes);
    node.attributes.remove(MODIFICATION_TIME);
    node.attributes.put(PERMISSION, status.getPermission().toShort());
    node.attributes.put(OWNER, status.getOwner());
    node.attributes.put(GROUP, status.getGroup());
    node.attributes.put(REPLICATION, status.getReplication());
    layer.putNode(entry, node);
    return blob.toFile();
  }

  @SuppressWarnings("unchecked")
  HashMap<String, byte[]> getXAttrs(LayerEntry entry) throws IOException {
    getStatus(entry);
    Object changedXAttrs = entry.node == null ? null : entry.node.attributes.get(XATTRS);
    if (changedXAttrs != null) return new HashMap<>((Map<String, byte[]>) changedXAttrs);
    return isBlob(entry)
      ? new HashMap<>()
      : new HashMap<>(realFileSystem.getXAttrs(new Path(entry.location)));
  }
}
