package inputformat.sandbox;

import java.io.File;

/** The result of looking up one path in a {@link SandboxLayer}. */
public final class LayerEntry {

  /** The default file systems of Windows and macOS ignore case. */
  private static final boolean LOCAL_NAMES_IGNORE_CASE =
    File.separatorChar == '\\' || System.getProperty("os.name").startsWith("Mac");

  /** The parent directory's entry, or null for a root. */
  public final LayerEntry parent;
  /** The file name, or the full path of a root, such as "/" or "hdfs://host/". */
  public final String name;
  /** The path that is visible to the user's code. */
  public final String path;
  /**
   * The blob, real file or URI that backs this path. Null if the layer's changes imply that the path does not
   * exist.
   */
  public final String location;
  /** The real directory whose entries appear in this directory, or null. */
  public final String lowerDirectory;
  /** Null if the layer has no change at or below this path. */
  public final LayerNode node;
  /** Whether the layer has changed this path or one of its ancestors. */
  public final boolean isRedirected;
  final boolean isLocal;

  LayerEntry(LayerEntry parent, String name, LayerNode node) {
    this.parent = parent;
    this.name = name;
    this.node = node;
    isLocal = parent == null ? !name.contains("://") : parent.isLocal;
    path = parent == null ? name : joinPath(parent.path, name);
    boolean isChanged = node != null && (node.isDeleted || node.location != null);
    isRedirected = isChanged || (parent != null && parent.isRedirected);
    location = isChanged ? node.location : getLowerLocation();
    lowerDirectory = isChanged ? node.lowerDirectory : location;
  }

  /** Returns the real path that would back this entry if it had no node, or null. */
  String getLowerLocation() {
    if (parent == null) return name;
    return parent.lowerDirectory == null ? null : joinPath(parent.lowerDirectory, name);
  }

  private String joinPath(String directory, String childName) {
    String separator = isLocal ? File.separator : "/";
    return directory.endsWith(separator) ? directory + childName : directory + separator + childName;
  }

  boolean isCaseInsensitive() {
    return isLocal && LOCAL_NAMES_IGNORE_CASE;
  }

  /** Returns whether the layer may differ from the real file system at or below this path. */
  public boolean isChanged() {
    return isRedirected || node != null;
  }

  /** Whether this entry is `ancestor` or one of its descendants. */
  public boolean isWithin(LayerEntry ancestor) {
    boolean isSame = isCaseInsensitive() ? path.equalsIgnoreCase(ancestor.path) : path.equals(ancestor.path);
    return isSame || (parent != null && parent.isWithin(ancestor));
  }

  /** Returns a detached node for this entry's file or subtree, which can be inserted at any path. */
  public LayerNode toNode() {
    LayerNode detachedNode = node == null ? new LayerNode() : node.copy();
    detachedNode.location = location;
    detachedNode.lowerDirectory = lowerDirectory;
    return detachedNode;
  }
}
