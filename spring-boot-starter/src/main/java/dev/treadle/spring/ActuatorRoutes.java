package dev.treadle.spring;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.actuate.endpoint.web.WebServerNamespace;

/** Actuator's routes, wherever its properties have put them. */
final class ActuatorRoutes implements ManagementRoutes {
    private static final EndpointId HEALTH = EndpointId.of("health");

    /** Asked late, since some endpoints need the handler mappings, which need the interceptor. */
    private final ObjectProvider<PathMappedEndpoints> provider;

    ActuatorRoutes(ObjectProvider<PathMappedEndpoints> provider) {
        this.provider = provider;
    }

    @Override
    public Kind kindOf(String pattern) {
        PathMappedEndpoints endpoints = provider.getIfUnique();
        if (endpoints == null) return Kind.APPLICATION;
        boolean isAdditionalPath = Stream.of(WebServerNamespace.SERVER, WebServerNamespace.MANAGEMENT)
                .anyMatch(server -> endpoints.getAdditionalPaths(server, HEALTH).contains(pattern));
        if (isAdditionalPath || isUnder(endpoints.getPath(HEALTH), pattern)) return Kind.PROBE;
        boolean isEndpoint = endpoints.getAllPaths().stream().anyMatch(path -> isUnder(path, pattern));
        return isEndpoint ? Kind.MANAGEMENT : Kind.APPLICATION;
    }

    private static boolean isUnder(@Nullable String path, String pattern) {
        return path != null && (pattern.equals(path) || pattern.startsWith(path + "/"));
    }
}
