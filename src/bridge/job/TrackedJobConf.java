package inputformat.bridge.job;

import inputformat.bridge.code.UnsetKeys;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.mapred.JobConf;

/**
 * A JobConf whose changes can be rolled back. Copying a JobConf takes several times as long as reading a
 * small split.
 */
public final class TrackedJobConf extends JobConf {

  /** The undo log: each changed key with its previous value. */
  private final List<String[]> changes = new ArrayList<>();
  private final Map<String, List<String>> namesByPrefix = new HashMap<>();
  private boolean isReloaded;

  TrackedJobConf(JobConf original) {
    super(original);
  }

  private synchronized void recordChange(String name) {
    // The superclass constructors may set properties before `changes` is initialized.
    if (changes == null) return;
    changes.add(new String[] { name, getRaw(name) });
    namesByPrefix.keySet().removeIf(name.trim()::startsWith);
  }

  @Override
  public String get(String name) {
    String value = super.get(name);
    if (value == null) UnsetKeys.recordLookup(name, false);
    return value;
  }

  @Override
  public String get(String name, String defaultValue) {
    String value = super.get(name, defaultValue);
    if (value == defaultValue) UnsetKeys.recordLookup(name, defaultValue != null);
    return value;
  }

  @Override
  public void set(String name, String value, String source) {
    if (name != null) recordChange(name);
    super.set(name, value, source);
  }

  @Override
  public synchronized void unset(String name) {
    recordChange(name);
    super.unset(name);
  }

  /** Configuration.addResource calls this method. A reload cannot be rolled back. */
  @Override
  public synchronized void reloadConfiguration() {
    isReloaded = true;
    super.reloadConfiguration();
  }

  synchronized int getCheckpoint() {
    return changes.size();
  }

  /**
   * Undoes the changes after `checkpoint`. Returns false if the configuration was reloaded, and so may still
   * differ from its state at `checkpoint`.
   */
  synchronized boolean rollBackTo(int checkpoint) {
    for (int index = changes.size() - 1; index >= checkpoint; index--) {
      String[] change = changes.get(index);
      if (change[1] == null) unset(change[0]);
      else set(change[0], change[1]);
    }
    changes.subList(checkpoint, changes.size()).clear();
    return !isReloaded;
  }

  /** Overrides the method of Hadoop 2.8 and later, which scans every property each time a file is opened. */
  public synchronized Map<String, String> getPropsWithPrefix(String prefix) {
    if (isReloaded || !namesByPrefix.containsKey(prefix)) {
      List<String> names = new ArrayList<>(getProps().stringPropertyNames());
      names.removeIf(name -> !name.startsWith(prefix));
      namesByPrefix.put(prefix, names);
    }
    Map<String, String> values = new HashMap<>();
    for (String name : new ArrayList<>(namesByPrefix.get(prefix)))
      values.put(name.substring(prefix.length()), get(name));
    return values;
  }
}
