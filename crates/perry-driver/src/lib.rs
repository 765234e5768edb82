//! The module graph, the build plan and linking.
