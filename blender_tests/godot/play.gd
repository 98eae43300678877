# Plays the clips of an imported file, and writes its node paths and where its joints are.
extends SceneTree


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var times: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(arguments[1]))
	var scene: Node = load(arguments[0]).instantiate()
	root.add_child(scene)
	await process_frame
	var paths := scene.find_children("*").map(func(node): return str(scene.get_path_to(node)))
	var player: AnimationPlayer = scene.get_node_or_null("AnimationPlayer")
	var clips := {}
	for clip in player.get_animation_list() if player else []:
		clips[clip] = []
		player.play(clip)
		for seconds in times.get(clip, []):
			player.seek(seconds, true)
			clips[clip].append(joints(scene))
	var out := FileAccess.open(arguments[2], FileAccess.WRITE)
	out.store_string(JSON.stringify({"paths": paths, "clips": clips}, "", true, true))
	out.close()
	quit()


func joints(scene: Node) -> Array:
	var skeletons := []
	for skeleton: Skeleton3D in scene.find_children("*", "Skeleton3D"):
		var places := {}
		for bone in skeleton.get_bone_count():
			var place := skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin
			places[skeleton.get_bone_name(bone)] = [place.x, place.y, place.z]
		skeletons.append(places)
	return skeletons
