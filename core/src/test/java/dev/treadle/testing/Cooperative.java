package dev.treadle.testing;

import dev.treadle.Scheduler;

/** Builds schedulers that never suspend, for tests of what must happen without it. */
public final class Cooperative {
    private static final String SETTING = "treadle.suspend";

    private Cooperative() {}

    /** Returns a scheduler on which a goroutine that computes keeps its P until it reaches one of Treadle's calls. */
    public static Scheduler withProcs(int count) {
        return withoutSuspension(Scheduler.builder().maxProcs(count).maxDetached(0));
    }

    /** The builder has no such option, but reads the settings as it builds. */
    public static synchronized Scheduler withoutSuspension(Scheduler.Builder builder) {
        String before = System.setProperty(SETTING, "false");
        try {
            return builder.build();
        } finally {
            if (before == null) System.clearProperty(SETTING);
            else System.setProperty(SETTING, before);
        }
    }
}
