package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

/** What CDS archives and AOT caches demand of an agent that patches {@code VirtualThread}. */
public final class ClassArchives {
    private ClassArchives() {}

    /** Tells whether this run records an archive. HotSpot crashes while writing one if that class was retransformed. */
    public static boolean isTraining() {
        try {
            return (boolean) JavaBase.lookup()
                    .findStatic(JavaBase.load("jdk.internal.misc.CDS"), "isDumpingArchive", methodType(boolean.class))
                    .invokeExact();
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /**
     * Loads the classes that call {@code VirtualThread}. An archive holds their calls ready linked, and a retransform
     * relinks only loaded classes, so one that loaded later would run the unpatched methods.
     */
    static void loadCallers(Class<?> virtualThread) throws ClassNotFoundException {
        var _ = virtualThread.getNestMembers();
        JavaBase.load("java.lang.ThreadBuilders");
    }
}
