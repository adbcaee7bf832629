package dev.treadle.internal.os;

import static dev.treadle.internal.os.KernelFiles.lines;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Finds this process's cgroup and each ancestor that is mounted, in cgroups v1 and v2. */
final class Cgroups {
    private Cgroups() {}

    /** Returns the directories that may hold a controller's files, innermost first. */
    static List<Path> directories(Path root, String controller) {
        var directories = new ArrayList<Path>();
        List<String> mounts = lines(root.resolve("proc/self/mountinfo"));
        for (String membership : lines(root.resolve("proc/self/cgroup"))) {
            // "8:pids:/path" in v1, and "0::/path" in v2.
            String[] fields = membership.split(":", 3);
            if (fields.length < 3 || !(fields[1].isEmpty() || has(fields[1], controller))) continue;
            for (String mount : mounts) {
                if (isHierarchy(mount, fields[1].isEmpty(), controller))
                    collect(root, mount, Path.of(fields[2]), directories);
            }
        }
        return directories;
    }

    /** A mount reads "id parent device root point options... - type source controllers". */
    private static boolean isHierarchy(String mount, boolean unified, String controller) {
        if (unified) return mount.contains(" - cgroup2 ");
        return mount.contains(" - cgroup ") && has(mount.substring(mount.lastIndexOf(' ') + 1), controller);
    }

    private static boolean has(String controllers, String controller) {
        return List.of(controllers.split(",", -1)).contains(controller);
    }

    private static void collect(Path root, String mount, Path group, List<Path> directories) {
        String[] fields = mount.split(" ", 6);
        // A container often has only its own part of the hierarchy mounted.
        Path top = Path.of(unescape(fields[3]));
        Path point = root.resolve(unescape(fields[4]).substring(1));
        for (Path at = group; at != null && at.startsWith(top); at = at.getParent())
            directories.add(point.resolve(top.relativize(at)));
    }

    /** The kernel writes these in octal. Systemd's names often have a backslash. */
    private static String unescape(String path) {
        return path.replace("\\040", " ").replace("\\134", "\\");
    }
}
