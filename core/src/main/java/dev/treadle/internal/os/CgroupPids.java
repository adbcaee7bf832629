package dev.treadle.internal.os;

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
        for (Path directory : Cgroups.directories(root, "pids")) {
            OptionalLong most = number(read(directory.resolve("pids.max")));
            if (most.isEmpty()) continue;
            long used = number(read(directory.resolve("pids.current"))).orElse(0);
            String name = "the cgroup's limit of " + most.getAsLong() + " tasks (pids.max)";
            limits.add(new ThreadLimit(name, most.getAsLong() - used));
        }
        return limits;
    }
}
