package inputformat.sandbox;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * The change to one path in a {@link SandboxLayer}. A node that has no `location` and is not deleted is
 * unchanged, and exists only as the parent of changed descendants.
 */
public final class LayerNode implements Serializable {

  private static final long serialVersionUID = 1;

  /**
   * Identifies the layer version that may modify this node in place. Any other version copies the node first.
   */
  transient Object owner;
  boolean isDeleted;
  /** The blob, or the real file or URI, that has this path's attributes. */
  String location;
  /** The real file that has this path's bytes, if only its attributes were copied to `location`. */
  String contentLocation;
  /** The real directory whose entries appear in this directory, or null. */
  String lowerDirectory;
  /** Null until the first child is added. */
  TreeMap<String, LayerNode> children;
  /** Attributes of a remote file that a blob cannot store, such as its owner. */
  public final Map<String, Object> attributes = new HashMap<>();

  LayerNode() {}

  public LayerNode(String location, String lowerDirectory) {
    this.location = location;
    this.lowerDirectory = lowerDirectory;
  }

  LayerNode copy() {
    LayerNode copy = new LayerNode(location, lowerDirectory);
    copy.isDeleted = isDeleted;
    copy.contentLocation = contentLocation;
    copy.children = children == null ? null : new TreeMap<>(children);
    copy.attributes.putAll(attributes);
    return copy;
  }
}
