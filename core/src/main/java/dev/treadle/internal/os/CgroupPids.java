package dev.treadle.internal.os;

import static dev.treadle.internal.os.KernelFiles.lines;
import static dev.treadle.internal.os.KernelFiles.number;
import static dev.treadle.internal.os.KernelFiles.read;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** The {@code pids.max} of this process's cgroup and of each ancestor that is mounted, in cgroups v1 and v2. */
final class CgroupPids {
    private CgroupPids() {}

    static List<ThreadLimit> limits(Path root) {
        var limits = new ArrayList<ThreadLimit>();
        List<String> mounts = lines(root.resolve("proc/self/mountinfo"));
        for (String membership : lines(root.resolve("proc/self/cgroup"))) {
            // "8:pids:/path" in v1, and "0::/path" in v2.
            String[] fields = membership.split(":", 3);
            if (fields.length < 3 || !(fields[1].isEmpty() || hasPids(fields[1]))) continue;
            for (String mount : mounts) {
                if (isHierarchy(mount, fields[1].isEmpty())) collect(root, mount, Path.of(fields[2]), limits);
            }
        }
        return limits;
    }

    /** A mount reads "id parent device root point options... - type source controllers". */
    private static boolean isHierarchy(String mount, boolean unified) {
        if (unified) return mount.contains(" - cgroup2 ");
        return mount.contains(" - cgroup ") && hasPids(mount.substring(mount.lastIndexOf(' ') + 1));
    }

    private static boolean hasPids(String controllers) {
        return List.of(controllers.split(",", -1)).contains("pids");
    }

    private static void collect(Path root, String mount, Path group, List<ThreadLimit> limits) {
        String[] fields = mount.split(" ", 6);
        // A container often has only its own part of the hierarchy mounted.
        Path top = Path.of(unescape(fields[3]));
        Path point = root.resolve(unescape(fields[4]).substring(1));
        for (Path at = group; at != null && at.startsWith(top); at = at.getParent()) {
            Path directory = point.resolve(top.relativize(at));
            OptionalLong most = number(read(directory.resolve("pids.max")));
            if (most.isEmpty()) continue;
            long used = number(read(directory.resolve("pids.current"))).orElse(0);
            String name = "the cgroup's limit of " + most.getAsLong() + " tasks (pids.max)";
            limits.add(new ThreadLimit(name, most.getAsLong() - used));
        }
    }

    /** The kernel writes these in octal. Systemd's names often have a backslash. */
    private static String unescape(String path) {
        return path.replace("\\040", " ").replace("\\134", "\\");
    }
}
