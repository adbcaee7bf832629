package dev.treadle.internal.diag.profile;

import dev.treadle.internal.diag.dump.GoroutineGroup;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.leak.Leaks;
import java.io.IOException;
import java.io.OutputStream;

/** The profiles that describe one moment. A {@link Profiler} records those that cover a period. */
public final class Profiles {
    private Profiles() {}

    public static void goroutine(OutputStream out) throws IOException {
        var profile = new Pprof("goroutine/count");
        for (GoroutineGroup group : GoroutineGroup.of(GoroutineList.snapshots()))
            profile.add(group.first().group(), group.first().stack(), group.count());
        profile.writeTo(out);
    }

    /** Writes only proved leaks. Throws if the JVM cannot prove any, since an empty profile would then mislead. */
    public static void goroutineLeak(OutputStream out, Leaks.Collecting collecting) throws IOException {
        Leaks leaks = Leaks.find(Long.MAX_VALUE, collecting);
        if (leaks.limit() != null) throw new IllegalStateException("no leak can be proved, since " + leaks.limit());
        var profile = new Pprof("goroutineleak/count");
        for (GoroutineGroup group : leaks.proved())
            profile.add(group.first().group(), group.first().stack(), group.count());
        Leaks.members(leaks.provedCycles())
                .filter(member -> member.id() != 0)
                .forEach(member -> profile.add(member.stack(), 1));
        profile.writeTo(out);
    }

    public static void threadCreate(OutputStream out) throws IOException {
        var profile = new Pprof("threadcreate/count");
        ThreadCreationProfiler.causes().forEach((stack, count) -> profile.add(stack, count));
        profile.writeTo(out);
    }
}
