package dev.treadle.internal.weave;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.jdk.CheckSignal;
import java.security.ProtectionDomain;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides which classes are woven, and accounts for those that cannot be. */
public final class WeavingPolicy {
    private static final String[] NEVER = {"dev/treadle/internal/", "java/", "jdk/", "sun/"};
    private static final String[] API = {
        "dev/treadle/", "dev/treadle/sync/", "dev/treadle/time/", "dev/treadle/diagnostics/"
    };

    private final String checkClass = CheckSignal.OWNER.packageName() + "." + CheckSignal.OWNER.displayName();
    private final Weaver weaver =
            new Weaver(checkClass.replace('.', '/'), CheckSignal.IN_LOOP, CheckSignal.BEFORE_CALL);
    private final ClassLoader platformLoader = ClassLoader.getPlatformClassLoader();
    private final ProtectionDomain ownDomain = WeavingPolicy.class.getProtectionDomain();
    private final String[] includes;
    private final String[] excludes;
    private final boolean verbose;

    public WeavingPolicy(Settings settings) {
        includes = internalNames(settings.weaveIncludes());
        excludes = internalNames(settings.weaveExcludes());
        verbose = settings.weavesVerbosely();
        loadWeaver();
    }

    /** Left until the first class comes, this could happen on a nearly full stack, and fail for good. */
    private static void loadWeaver() {
        Class<?>[] parts = {
            ClassImage.class,
            MethodCode.class,
            MethodCode.Jump.class,
            MethodCode.Call.class,
            Opcodes.class,
            Callees.class,
            Loop.class,
            Recursion.class,
            Recursion.Edge.class,
            Recursion.Reach.class,
            CodeRewriter.class,
            WeaveCounts.class
        };
        try {
            for (Class<?> part : parts) Class.forName(part.getName());
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }

    /** Returns the woven class, or null to leave it as it is. A class is counted on its {@code firstLoad} only. */
    public byte @Nullable [] apply(
            Module module,
            ClassLoader loader,
            String name,
            @Nullable ProtectionDomain domain,
            byte[] bytes,
            boolean firstLoad) {
        if (isJdk(module, loader) || !isSelected(name) || isTreadleApi(name, loader, domain)) return null;
        try {
            byte[] woven = weaver.weave(bytes);
            if (woven == null) return null;
            requireCheckVisible(loader);
            if (firstLoad) WeaveCounts.countWoven();
            if (verbose) log("wove ", name, "");
            return woven;
        } catch (IllegalArgumentException e) {
            if (firstLoad) WeaveCounts.countSkipped();
            if (verbose) log("did not weave ", name, ": " + e.getMessage());
            return null;
        }
    }

    /** The JDK's tools, such as {@code jdk.compiler}, come from the application's loader. */
    private boolean isJdk(Module module, ClassLoader loader) {
        return loader.equals(platformLoader)
                || (module.isNamed() && module.getName().startsWith("jdk."));
    }

    /** The longest entry that matches decides, and on a tie the exclusion. */
    private boolean isSelected(String name) {
        for (String prefix : NEVER) {
            if (name.startsWith(prefix)) return false;
        }
        int included = includes.length == 0 ? 0 : longestMatch(includes, name);
        return included > longestMatch(excludes, name);
    }

    private static int longestMatch(String[] entries, String name) {
        int longest = -1;
        for (String entry : entries) {
            int end = entry.length();
            if (name.startsWith(entry) && (name.length() == end || "/$".indexOf(name.charAt(end)) >= 0)) {
                longest = Math.max(longest, end);
            }
        }
        return longest;
    }

    /** Tests may share the API's packages on the class path, but not its jar. */
    @SuppressWarnings("ReferenceEquality")
    private boolean isTreadleApi(String name, ClassLoader loader, @Nullable ProtectionDomain domain) {
        for (String prefix : API) {
            if (name.startsWith(prefix) && name.indexOf('/', prefix.length()) < 0) {
                return domain == ownDomain || loader != ownDomain.getClassLoader();
            }
        }
        return false;
    }

    /** A sandbox may let only listed classes of the JDK through. The JVM remembers a success for each loader. */
    private void requireCheckVisible(ClassLoader loader) {
        try {
            Class.forName(checkClass, false, loader);
        } catch (ClassNotFoundException | LinkageError | RuntimeException e) {
            throw new IllegalArgumentException("its loader hides " + checkClass, e);
        }
    }

    private static void log(String verb, String name, String reason) {
        StandardError.warn(verb + Text.inert(name.replace('/', '.')) + reason);
    }

    private static String[] internalNames(List<String> names) {
        String[] internal = new String[names.size()];
        for (int i = 0; i < internal.length; i++) internal[i] = names.get(i).replace('.', '/');
        return internal;
    }
}
