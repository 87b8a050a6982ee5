// The functions of libcuda for graphs and captures that the runtime calls.
#pragma once

#include "sim/runtime/cuda/driver/api.h"
#include "sim/runtime/cuda/graph_abi.h"

namespace gpusim::cuda {
extern "C" {

Result cuStreamBeginCapture_v2(Handle stream, int mode);
Result cuStreamBeginCaptureToGraph(Handle stream, Handle graph, const Handle* before,
                                   const EdgeData* data, std::size_t count, int mode);
Result cuStreamEndCapture(Handle stream, Handle* graph);
Result cuStreamGetCaptureInfo_v3(Handle stream, int* status, std::uint64_t* id, Handle* graph,
                                 const Handle** before, const EdgeData** data, std::size_t* count);
Result cuStreamUpdateCaptureDependencies_v2(Handle stream, const Handle* before,
                                            const EdgeData* data, std::size_t count,
                                            unsigned flags);
Result cuThreadExchangeStreamCaptureMode(int* mode);

Result cuGraphCreate(Handle* graph, unsigned flags);
Result cuGraphClone(Handle* clone, Handle graph);
Result cuGraphDestroy(Handle graph);
Result cuGraphDestroyNode(Handle node);
Result cuGraphNodeFindInClone(Handle* twin, Handle node, Handle clone);
Result cuGraphNodeGetType(Handle node, NodeType* type);
Result cuGraphGetNodes(Handle graph, Handle* nodes, std::size_t* count);
Result cuGraphGetRootNodes(Handle graph, Handle* nodes, std::size_t* count);
Result cuGraphGetEdges_v2(Handle graph, Handle* from, Handle* to, EdgeData* data,
                          std::size_t* count);
Result cuGraphNodeGetDependencies_v2(Handle node, Handle* nodes, EdgeData* data,
                                     std::size_t* count);
Result cuGraphNodeGetDependentNodes_v2(Handle node, Handle* nodes, EdgeData* data,
                                       std::size_t* count);
Result cuGraphAddDependencies_v2(Handle graph, const Handle* from, const Handle* to,
                                 const EdgeData* data, std::size_t count);
Result cuGraphRemoveDependencies_v2(Handle graph, const Handle* from, const Handle* to,
                                    const EdgeData* data, std::size_t count);
Result cuGraphDebugDotPrint(Handle graph, const char* path, unsigned flags);

Result cuGraphAddNode_v2(Handle* node, Handle graph, const Handle* before, const EdgeData* data,
                         std::size_t count, NodeParameters* parameters);
Result cuGraphNodeSetParams(Handle node, const NodeParameters* parameters);
Result cuGraphExecNodeSetParams(Handle executable, Handle node, const NodeParameters* parameters);
Result cuGraphAddKernelNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                            const NodeLaunch* launch);
Result cuGraphKernelNodeGetParams(Handle node, NodeLaunch* launch);
Result cuGraphKernelNodeSetParams(Handle node, const NodeLaunch* launch);
Result cuGraphExecKernelNodeSetParams(Handle executable, Handle node, const NodeLaunch* launch);
Result cuGraphAddMemcpyNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                            const BoxCopy* box, Handle context);
Result cuGraphMemcpyNodeGetParams(Handle node, BoxCopy* box);
Result cuGraphMemcpyNodeSetParams(Handle node, const BoxCopy* box);
Result cuGraphExecMemcpyNodeSetParams(Handle executable, Handle node, const BoxCopy* box,
                                      Handle context);
Result cuGraphAddMemsetNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                            const Fill* fill, Handle context);
Result cuGraphMemsetNodeGetParams(Handle node, Fill* fill);
Result cuGraphMemsetNodeSetParams(Handle node, const Fill* fill);
Result cuGraphExecMemsetNodeSetParams(Handle executable, Handle node, const Fill* fill,
                                      Handle context);
Result cuGraphAddHostNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                          const HostNode* call);
Result cuGraphHostNodeGetParams(Handle node, HostNode* call);
Result cuGraphHostNodeSetParams(Handle node, const HostNode* call);
Result cuGraphExecHostNodeSetParams(Handle executable, Handle node, const HostNode* call);
Result cuGraphAddEventRecordNode(Handle* node, Handle graph, const Handle* before,
                                 std::size_t count, Handle event);
Result cuGraphEventRecordNodeGetEvent(Handle node, Handle* event);
Result cuGraphEventRecordNodeSetEvent(Handle node, Handle event);
Result cuGraphExecEventRecordNodeSetEvent(Handle executable, Handle node, Handle event);
Result cuGraphAddEventWaitNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                               Handle event);
Result cuGraphEventWaitNodeGetEvent(Handle node, Handle* event);
Result cuGraphEventWaitNodeSetEvent(Handle node, Handle event);
Result cuGraphExecEventWaitNodeSetEvent(Handle executable, Handle node, Handle event);
Result cuGraphAddChildGraphNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                                Handle child);
Result cuGraphChildGraphNodeGetGraph(Handle node, Handle* child);
Result cuGraphExecChildGraphNodeSetParams(Handle executable, Handle node, Handle child);
Result cuGraphAddEmptyNode(Handle* node, Handle graph, const Handle* before, std::size_t count);
Result cuGraphMemAllocNodeGetParams(Handle node, AllocationNode* request);
Result cuGraphAddMemFreeNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                             Address address);
Result cuGraphMemFreeNodeGetParams(Handle node, Address* address);
Result cuGraphAddMemAllocNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                              AllocationNode* request);
Result cuGraphKernelNodeGetAttribute(Handle node, LaunchAttribute::Id id, AttributeValue* value);
Result cuGraphKernelNodeSetAttribute(Handle node, LaunchAttribute::Id id,
                                     const AttributeValue* value);
Result cuGraphKernelNodeCopyAttributes(Handle to, Handle from);

Result cuGraphInstantiateWithFlags(Handle* executable, Handle graph, std::uint64_t flags);
Result cuGraphInstantiateWithParams(Handle* executable, Handle graph, Instantiation* wishes);
Result cuGraphExecGetFlags(Handle executable, std::uint64_t* flags);
Result cuGraphExecUpdate_v2(Handle executable, Handle graph, UpdateOutcome* outcome);
Result cuGraphNodeSetEnabled(Handle executable, Handle node, unsigned is_enabled);
Result cuGraphNodeGetEnabled(Handle executable, Handle node, unsigned* is_enabled);
Result cuGraphUpload(Handle executable, Handle stream);
Result cuGraphLaunch(Handle executable, Handle stream);
Result cuGraphExecDestroy(Handle executable);

Result cuDeviceGraphMemTrim(int device);
Result cuDeviceGetGraphMemAttribute(int device, int attribute, std::uint64_t* value);
Result cuDeviceSetGraphMemAttribute(int device, int attribute, const std::uint64_t* value);

Result cuUserObjectCreate(Handle* object, void* data, HostFunction destroy, unsigned count,
                          unsigned flags);
Result cuUserObjectRetain(Handle object, unsigned count);
Result cuUserObjectRelease(Handle object, unsigned count);
Result cuGraphRetainUserObject(Handle graph, Handle object, unsigned count, unsigned flags);
Result cuGraphReleaseUserObject(Handle graph, Handle object, unsigned count);

Result cuStreamGetAttribute(Handle stream, LaunchAttribute::Id id, AttributeValue* value);
Result cuStreamSetAttribute(Handle stream, LaunchAttribute::Id id, const AttributeValue* value);
Result cuStreamCopyAttributes(Handle to, Handle from);
}
}  // namespace gpusim::cuda
