package inputformat.sandbox;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A copy-on-write view of all file systems: a tree of changes over the real files. A rename or a delete
 * changes only the tree, so its cost does not depend on the size of the data. New content is stored in blobs.
 */
public final class SandboxLayer {

  private static final String SAVED_TREE_NAME = "layer.ser";

  /** The directory that this layer was loaded from, or null. */
  public String sourceDirectory;
  /** The children of this node are the file system roots. */
  private volatile LayerNode root;
  /**
   * The token that {@link LayerNode#owner} must equal for an in-place change. `fork` replaces the token, so
   * that neither layer modifies shared nodes.
   */
  private Object version = new Object();
  /** The blobs that no fork refers to, which can be modified in place. */
  private final Set<String> exclusiveBlobs = new HashSet<>();
  private final Set<String> createdBlobs = new HashSet<>();
  private volatile boolean hasInitializerWrites;

  SandboxLayer(LayerNode root) {
    this.root = root;
  }

  /** Loads the layer that {@link #save} wrote to `directory`. */
  public static SandboxLayer load(String directory) throws IOException {
    if (directory == null) return new SandboxLayer(new LayerNode());
    return Sandbox.runUnsandboxed(() -> {
      try (
        ObjectInputStream stream = new ObjectInputStream(
          new FileInputStream(new File(directory, SAVED_TREE_NAME))
        )
      ) {
        SandboxLayer layer = new SandboxLayer((LayerNode) stream.readObject());
        layer.sourceDirectory = directory;
        return layer;
      } catch (ClassNotFoundException error) {
        throw new IOException(error);
      }
    });
  }

  /** Writes the tree to the blob directory, so that other processes can load this layer. */
  public synchronized void save() throws IOException {
    Sandbox.runUnsandboxed(() -> {
      File file = Sandbox.blobStore.directory.resolve(SAVED_TREE_NAME).toFile();
      try (ObjectOutputStream stream = new ObjectOutputStream(new FileOutputStream(file))) {
        stream.writeObject(root);
      }
      return null;
    });
  }

  /**
   * Returns a layer with the same content as this layer. Later changes to either layer are invisible to the
   * other.
   */
  public synchronized SandboxLayer fork() {
    version = new Object();
    exclusiveBlobs.clear();
    return new SandboxLayer(root);
  }

  /** Deletes the blobs that this layer created. Its forks must not be used afterwards. */
  public synchronized void dispose() {
    for (String blob : createdBlobs) Sandbox.blobStore.deleteBlob(blob);
    createdBlobs.clear();
    exclusiveBlobs.clear();
    root = new LayerNode();
  }

  /** Whether this layer has no changes over the real file systems. */
  public boolean isEmpty() {
    return root.children == null;
  }

  /**
   * Returns whether a static initializer has changed this layer, in which case the initializer's class must
   * be initialized again for another layer. Writes by loggers are ignored, since loggers keep their files
   * open and never read them.
   */
  public boolean hasInitializerWrites() {
    return hasInitializerWrites;
  }

  private static boolean isInStaticInitializer() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (
        frame.getClassName().contains(".logging.") || frame.getClassName().contains(".log4j.")
      ) return false;
      if (frame.getMethodName().equals("<clinit>")) return true;
    }
    return false;
  }

  public synchronized LayerEntry getRoot(String rootPath) {
    return new LayerEntry(null, rootPath, getChildNode(root, rootPath));
  }

  public synchronized LayerEntry getChild(LayerEntry directory, String name) {
    return new LayerEntry(directory, name, getChildNode(directory.node, name));
  }

  private static LayerNode getChildNode(LayerNode node, String name) {
    return node == null || node.children == null ? null : node.children.get(name);
  }

  /** Returns the sorted entry names of `directory`, given the names in its lower directory. */
  public synchronized List<String> mergeNames(LayerEntry directory, Collection<String> lowerNames) {
    Set<String> names = new TreeSet<>(directory.isCaseInsensitive() ? String.CASE_INSENSITIVE_ORDER : null);
    names.addAll(lowerNames);
    if (directory.node != null && directory.node.children != null) directory.node.children.forEach(
      (name, child) -> {
        if (child.isDeleted) names.remove(name);
        else if (child.location != null) names.add(name);
      }
    );
    return new ArrayList<>(names);
  }

  /** Replaces the node at the path of `entry`. A null `node` removes the layer's change at that path. */
  public synchronized void putNode(LayerEntry entry, LayerNode node) {
    hasInitializerWrites = hasInitializerWrites || isInStaticInitializer();
    TreeMap<String, LayerNode> siblings = getMutableSiblings(entry);
    // Remove the key first, so that a case-insensitive map stores the new capitalization.
    siblings.remove(entry.name);
    if (node != null) siblings.put(entry.name, node);
  }

  /** Marks the path of `entry` and all its descendants as deleted. */
  public void markDeleted(LayerEntry entry) {
    LayerNode whiteout = new LayerNode();
    whiteout.isDeleted = true;
    putNode(entry, whiteout);
  }

  private TreeMap<String, LayerNode> getMutableSiblings(LayerEntry entry) {
    LayerNode parent;
    if (entry.parent == null) {
      parent = toMutableNode(root);
      root = parent;
    } else {
      TreeMap<String, LayerNode> parentSiblings = getMutableSiblings(entry.parent);
      parent = toMutableNode(parentSiblings.getOrDefault(entry.parent.name, new LayerNode()));
      parentSiblings.put(entry.parent.name, parent);
    }
    if (parent.children == null) parent.children = new TreeMap<>(
      entry.isCaseInsensitive() ? String.CASE_INSENSITIVE_ORDER : null
    );
    return parent.children;
  }

  private LayerNode toMutableNode(LayerNode node) {
    if (node.owner == version) return node;
    LayerNode copy = node.copy();
    copy.owner = version;
    return copy;
  }

  /**
   * Returns the path of a new blob for the file of `entry`. The caller must create the blob, and immediately
   * write `byteCount` bytes to it.
   */
  public synchronized Path allocateBlob(LayerEntry entry, long byteCount) throws IOException {
    return registerBlob(Sandbox.blobStore.allocateBlob(entry, byteCount));
  }

  synchronized Path registerBlob(Path blob) {
    createdBlobs.add(blob.toString());
    exclusiveBlobs.add(blob.toString());
    return blob;
  }

  /** Whether the location of `entry` is a blob that only this layer refers to. */
  public synchronized boolean isExclusiveBlob(LayerEntry entry) {
    return exclusiveBlobs.contains(entry.location);
  }

  /** Frees the blob of an entry that has been deleted or replaced, unless a fork may still read it. */
  public synchronized void releaseBlob(LayerEntry entry) {
    if (
      exclusiveBlobs.remove(entry.location) && Sandbox.blobStore.deleteBlob(entry.location)
    ) createdBlobs.remove(entry.location);
  }
}
